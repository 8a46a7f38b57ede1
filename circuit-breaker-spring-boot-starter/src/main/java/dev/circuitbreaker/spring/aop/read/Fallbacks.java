package dev.circuitbreaker.spring.aop.read;

import dev.circuitbreaker.core.CallTimeoutException;
import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.core.engine.Cause;
import dev.circuitbreaker.core.util.Causes;
import java.lang.reflect.Method;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Internal. One protected method's fallbacks, and the choice among them. */
public final class Fallbacks {
    private static final String CLOUD_WRAPPER =
            "org.springframework.cloud.client.circuitbreaker.NoFallbackAvailableException";
    private static final Pattern DATA_WRAPPER =
            Pattern.compile("org\\.springframework\\.(transaction|dao|jdbc|orm)\\.");

    private final Map<@Nullable Class<?>, Fallback> byException = new LinkedHashMap<>();
    private final List<Method> unfit;
    private final @Nullable Fallback forRefusal;

    /** A fallback, and the exception that it is to be given. */
    public record Choice(Fallback fallback, Throwable exception) {}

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

    /** Returns what answers a call that has no result, or null. */
    public @Nullable Choice choose(Throwable thrown, Cause cause, boolean neverStarted) {
        // A data source's refusal that kept the method from starting is as good as this breaker's own.
        Throwable refusal = cause == Cause.REFUSED
                ? thrown
                : neverStarted && fromDataSource(thrown) instanceof CircuitBreakerException its ? its : null;
        Throwable seen = refusal != null ? refusal : unwrapped(thrown);
        Fallback fallback = refusal != null ? forRefusal : forThrown(seen, cause.needsFallback());
        return fallback == null ? null : new Choice(fallback, seen);
    }

    /** Returns the refusal or timeout that Spring's transactions or data access have wrapped, if any. */
    private static @Nullable Throwable fromDataSource(Throwable thrown) {
        if (!DATA_WRAPPER.matcher(thrown.getClass().getName()).lookingAt()) {
            return null;
        }
        return Causes.of(thrown)
                .filter(cause -> cause instanceof CircuitBreakerException || cause instanceof CallTimeoutException)
                .findFirst()
                .orElse(null);
    }

    /** Returns what Spring wrapped, unless a narrow fallback takes the wrapper. Only a narrow one sees through Spring Cloud's. */
    private Throwable unwrapped(Throwable thrown) {
        Throwable ours = fromDataSource(thrown);
        if (ours != null && forThrown(thrown, false) == null) {
            return ours;
        }
        Throwable inner =
                Causes.of(thrown).dropWhile(this::isSeenThrough).findFirst().orElse(thrown);
        return inner != thrown && forThrown(inner, false) != null ? inner : thrown;
    }

    private boolean isSeenThrough(Throwable thrown) {
        Class<?> type = thrown.getClass();
        return type.getName().equals(CLOUD_WRAPPER) && thrown.getCause() != null && !byException.containsKey(type);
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

    public List<Fallback> all() {
        return List.copyOf(byException.values());
    }

    @Nullable
    public Fallback forRefusal() {
        return forRefusal;
    }

    /** Returns the methods of the right name whose parameters do not fit. */
    List<Method> unfit() {
        return unfit;
    }
}
