package dev.circuitbreaker.spring.aop;

import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.spring.aop.Declarations.Declaration;
import dev.circuitbreaker.spring.aop.Declarations.Layer;
import dev.circuitbreaker.spring.setup.Warnings;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.aop.framework.Advised;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.annotation.MergedAnnotation;

/** Warns when a retry or a time limiter and the breaker on one method defeat each other, going by their real order. */
record RetryChecks(Advised proxy, Declaration declared, ConfigurableListableBeanFactory beans, Warnings warnings) {
    /** The place of Resilience4j's own breaker. */
    private static final String REORDER =
            "Set circuit-breaker.order: 2147483643, which is inside Resilience4j's @Retry and outside its @TimeLimiter at their default orders.";

    void run() {
        for (Neighbour neighbour : Neighbour.values()) {
            MergedAnnotation<?> written = neighbour.on(declared.method(), declared.owner());
            int place = written.isPresent() ? neighbour.indexIn(proxy, beans) : -1;
            if (place > ProtectionAdvisor.indexIn(proxy)) {
                checkInside(neighbour);
            } else if (place >= 0) {
                checkOutside(neighbour, written);
            }
        }
    }

    private void checkInside(Neighbour neighbour) {
        if (neighbour == Neighbour.RESILIENCE4J_RETRY) {
            warn(
                    "Resilience4j's @Retry runs inside the breaker, which so counts all tries as one call, and none that the retry's fallback answers",
                    REORDER);
        } else if (neighbour == Neighbour.SPRING_RETRY && recovers()) {
            warn(
                    "a @Recover method answers inside the breaker, which so counts those failures as successes",
                    "Remove @Recover, and name the method in fallbackMethod, with its exception as the last parameter.");
        }
    }

    private boolean recovers() {
        return Methods.of(declared.owner()).stream()
                .anyMatch(method -> method.getReturnType() == declared.method().getReturnType()
                        && Methods.hasAny(method, "org.springframework.retry.annotation.Recover"));
    }

    private void checkOutside(Neighbour neighbour, MergedAnnotation<?> written) {
        if (neighbour == Neighbour.TIME_LIMITER) {
            warn(
                    "Resilience4j's @TimeLimiter runs outside the breaker, which so never counts its timeouts",
                    REORDER + " Or replace it with call-timeout.");
            return;
        }
        String retry = "@" + written.getType().getSimpleName();
        List<Class<?>> listed = classes(written, "includes", "value", "include", "retryFor");
        List<Class<?>> retried = listed.isEmpty() ? List.of(RuntimeException.class) : listed;
        if (retried.stream().allMatch(this::isAnswered)) {
            warn(
                    "its fallback answers failures before " + retry + " sees them, so they are never retried",
                    switch (neighbour) {
                        case SPRING -> "Move @Retryable to a method of another bean, and call that from this one.";
                        case SPRING_RETRY ->
                            "Set circuit-breaker.order below the order of @EnableRetry, as it is by default.";
                        default -> "Move fallbackMethod to @Retry.";
                    });
        } else if (listsDecide(neighbour, written)
                && coverRefusals(retried)
                && !coverRefusals(classes(written, "excludes", "exclude", "noRetryFor"))
                && refusalsEscape()) {
            warn(
                    retry + " runs outside the breaker and retries its refusals, so callers wait while no call is made",
                    "Add " + (neighbour == Neighbour.SPRING ? "excludes" : "noRetryFor")
                            + " = CircuitBreakerException.class to @Retryable.");
        }
    }

    /** What Resilience4j retries is set elsewhere, by keys, beans and code. */
    private static boolean listsDecide(Neighbour retry, MergedAnnotation<?> written) {
        return retry == Neighbour.SPRING
                ? written.hasDefaultValue("predicate")
                : retry == Neighbour.SPRING_RETRY
                        && written.hasDefaultValue("exceptionExpression")
                        && written.hasDefaultValue("interceptor");
    }

    private static boolean coverRefusals(List<Class<?>> types) {
        return types.stream().anyMatch(type -> type.isAssignableFrom(CircuitBreakerException.class));
    }

    private static List<Class<?>> classes(MergedAnnotation<?> written, String... attributes) {
        return Stream.of(attributes)
                .flatMap(name -> written.getValue(name, Class[].class).stream())
                .<Class<?>>flatMap(found -> Stream.of((Class<?>[]) found))
                .toList();
    }

    private boolean isAnswered(Class<?> thrown) {
        return declared.fallbacks().stream()
                .map(Fallback::exception)
                .anyMatch(taken ->
                        taken != null && taken != CircuitBreakerException.class && taken.isAssignableFrom(thrown));
    }

    private boolean refusalsEscape() {
        for (Layer layer : declared.layers()) {
            if (layer.fallbacks().forRefusal() == null) {
                return true;
            }
            if (layer.fallbacks().all().stream().anyMatch(Fallback::isCatchAll)) {
                return false; // It takes the refusals of the layers within too.
            }
        }
        return false;
    }

    private void warn(String problem, String cure) {
        warnings.warn(Methods.at(declared.method(), problem), cure);
    }
}
