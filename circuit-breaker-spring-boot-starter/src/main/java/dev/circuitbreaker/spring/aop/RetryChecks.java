package dev.circuitbreaker.spring.aop;

import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.spring.aop.Declarations.Declaration;
import dev.circuitbreaker.spring.setup.Warnings;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.aop.Advisor;
import org.springframework.aop.aspectj.AspectJPrecedenceInformation;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.core.annotation.MergedAnnotation;

/**
 * Warns when a retry or a time limiter and the breaker on one method defeat each other, going by their real order. The
 * other libraries are optional, so it knows their classes by name.
 */
record RetryChecks(Declaration declared, BeanFactory beans, Warnings warnings) {
    private static final String SPRING = "org.springframework.resilience.annotation.Retryable";
    private static final String SPRING_RETRY = "org.springframework.retry.annotation.Retryable";
    private static final String RETRY = "io.github.resilience4j.retry.annotation.Retry";
    private static final String TIME_LIMITER = "io.github.resilience4j.timelimiter.annotation.TimeLimiter";

    /** What comes before the simple name of one of their classes. An application's own class keeps its package. */
    private static final Pattern LIBRARY = Pattern.compile("^(org\\.springframework|io\\.github\\.resilience4j).*[.$]");

    /** The annotation that each aspect, advice or advisor serves. */
    private static final Map<String, String> SERVED = Map.of(
            "RetryAnnotationInterceptor", SPRING,
            "RetryConfiguration", SPRING_RETRY,
            "RetryAspect", RETRY,
            "TimeLimiterAspect", TIME_LIMITER);

    private static final String REORDER = "Set circuit-breaker.order: " + AdviceConfiguration.INSIDE_RETRY
            + ", which is inside Resilience4j's @Retry and outside its @TimeLimiter at their default orders.";

    void run(Advised proxy) {
        boolean inside = false;
        for (Advisor advisor : proxy.getAdvisors()) {
            inside |= advisor instanceof ProtectionAdvisor;
            MergedAnnotation<?> written = servedBy(advisor);
            if (written.isPresent() && inside) {
                checkInside(written.getType().getName());
            } else if (written.isPresent()) {
                checkOutside(written.getType().getName(), written);
            }
        }
    }

    /** Returns the annotation, on the method or else its class, for which the advisor is there. It may be missing. */
    private MergedAnnotation<?> servedBy(Advisor advisor) {
        // Asking any other advisor for its advice could make a bean too early.
        Class<?> type = (advisor instanceof DefaultPointcutAdvisor ? advisor.getAdvice() : advisor).getClass();
        if (advisor instanceof AspectJPrecedenceInformation aspect && beans.containsBean(aspect.getAspectName())) {
            type = beans.getType(aspect.getAspectName(), false);
        }
        String annotation =
                type == null ? null : SERVED.get(LIBRARY.matcher(type.getName()).replaceFirst(""));
        if (annotation == null) {
            return MergedAnnotation.missing();
        }
        MergedAnnotation<?> own = Methods.annotationsOf(declared.method()).get(annotation);
        return own.isPresent() ? own : Methods.annotationsOf(declared.owner()).get(annotation);
    }

    private void checkInside(String annotation) {
        if (annotation.equals(RETRY)) {
            warn(
                    "Resilience4j's @Retry runs inside the breaker, which so counts all tries as one call, and none that the retry's fallback answers",
                    REORDER);
        } else if (annotation.equals(SPRING_RETRY)
                && Methods.of(declared.owner()).stream().anyMatch(this::recovers)) {
            warn(
                    "a @Recover method answers inside the breaker, which so counts those failures as successes",
                    "Remove @Recover, and name the method in fallbackMethod, with its exception as the last parameter.");
        }
    }

    private boolean recovers(Method method) {
        return method.getReturnType() == declared.method().getReturnType()
                && Methods.hasAny(method, "org.springframework.retry.annotation.Recover");
    }

    private void checkOutside(String annotation, MergedAnnotation<?> written) {
        if (annotation.equals(TIME_LIMITER)) {
            warn(
                    "Resilience4j's @TimeLimiter runs outside the breaker, which so never counts its timeouts",
                    REORDER + " Or replace it with call-timeout.");
            return;
        }
        List<Class<?>> listed = Stream.of("includes", "value", "include", "retryFor")
                .flatMap(name -> written.getValue(name, Class[].class).stream())
                .<Class<?>>flatMap(found -> Stream.of((Class<?>[]) found))
                .toList();
        boolean choosy = Stream.of(
                        "excludes", "exclude", "noRetryFor", "predicate", "exceptionExpression", "interceptor")
                .anyMatch(name -> written.getValue(name).isPresent() && written.hasNonDefaultValue(name));
        if (listed.isEmpty()
                ? isAnswered(RuntimeException.class)
                : listed.stream().allMatch(this::isAnswered)) {
            String cure = switch (annotation) {
                case SPRING -> "Move @Retryable to a method of another bean, and call that from this one.";
                case SPRING_RETRY -> "Set circuit-breaker.order below the order of @EnableRetry, as it is by default.";
                default -> "Move fallbackMethod to @Retry.";
            };
            warn("its fallback answers failures before the retry sees them, so they are never retried", cure);
        } else if (!annotation.equals(RETRY) // What Resilience4j retries is set elsewhere, by keys, beans and code.
                && !choosy
                && (listed.isEmpty() || listed.contains(Exception.class))
                && declared.layers().get(0).fallbacks().forRefusal() == null) {
            warn(
                    "@Retryable runs outside the breaker and retries its refusals, so callers wait while no call is made",
                    "Add " + (annotation.equals(SPRING) ? "excludes" : "noRetryFor")
                            + " = CircuitBreakerException.class to @Retryable.");
        }
    }

    private boolean isAnswered(Class<?> thrown) {
        return declared.fallbacks().stream()
                .map(Fallback::exception)
                .anyMatch(taken ->
                        taken != null && taken != CircuitBreakerException.class && taken.isAssignableFrom(thrown));
    }

    private void warn(String problem, String cure) {
        warnings.warn(Methods.at(declared.method(), problem), cure);
    }
}
