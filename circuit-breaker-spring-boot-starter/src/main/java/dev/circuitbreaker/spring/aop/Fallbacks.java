package dev.circuitbreaker.spring.aop;

import dev.circuitbreaker.core.CircuitBreakerException;
import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One protected method's fallbacks, and the choice among them. */
final class Fallbacks {
    private final Map<@Nullable Class<?>, Fallback> byException = new HashMap<>();
    private final List<Method> unfit;
    private final @Nullable Fallback forRefusal;

    Fallbacks(List<Fallback> fitting, List<Method> unfit) {
        fitting.forEach(fallback -> byException.put(fallback.exception(), fallback));
        this.unfit = unfit;
        this.forRefusal = Stream.of(
                        CircuitBreakerException.class, null, RuntimeException.class, Exception.class, Throwable.class)
                .map(byException::get)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
    }

    /** Returns the one that answers this breaker's own refusal. */
    @Nullable
    Fallback forRefusal() {
        return forRefusal;
    }

    /** Returns the one that answers what the method threw. */
    @Nullable
    Fallback forThrown(Throwable thrown, boolean catchAllApplies) {
        for (Class<?> type = thrown.getClass(); type != null; type = type.getSuperclass()) {
            // A refusal that the method threw came from further in, after part of the method had run.
            Fallback fallback = type == CircuitBreakerException.class ? null : byException.get(type);
            if (fallback != null) {
                return catchAllApplies || !fallback.isCatchAll() ? fallback : null;
            }
        }
        return null;
    }

    List<Method> methods() {
        return byException.values().stream().map(Fallback::method).toList();
    }

    /** Returns the methods of the right name whose parameters do not fit. */
    List<Method> unfit() {
        return unfit;
    }
}
