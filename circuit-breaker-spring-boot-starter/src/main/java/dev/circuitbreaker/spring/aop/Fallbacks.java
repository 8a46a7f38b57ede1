package dev.circuitbreaker.spring.aop;

import dev.circuitbreaker.core.CallHandler;
import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.core.Outcome;
import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInvocation;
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

    /** Returns the handler that chooses among them. {@code adapt} turns a fallback's answer into what the call returns. */
    <R extends @Nullable Object> CallHandler<MethodInvocation, R> handler(
            BiFunction<@Nullable Object, Fallback, R> adapt, boolean isVoid) {
        return new CallHandler<>() {
            @Override
            public CircuitBreaker.@Nullable Call<R, ?> fallbackFor(
                    MethodInvocation call, Throwable thrown, Cause cause) {
                Fallback fallback = cause == Cause.REFUSED ? forRefusal : forThrown(thrown, cause == Cause.FAILED);
                return fallback == null ? null : () -> adapt.apply(fallback.invoke(call, thrown), fallback);
            }

            @Override
            public @Nullable Object evidence(MethodInvocation call, @Nullable Object ending) {
                return isVoid && ending == null ? Outcome.SUCCESS : ending;
            }
        };
    }

    private @Nullable Fallback forThrown(Throwable thrown, boolean catchAllApplies) {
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
