package dev.circuitbreaker.spring.aop;

import java.lang.reflect.Method;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Advisor;
import org.springframework.aop.aspectj.AspectJPrecedenceInformation;
import org.springframework.aop.framework.Advised;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;

/** Another library's annotation whose place in a proxy's chain matters. It goes by names, as the libraries are optional. */
enum Neighbour {
    SPRING(
            "org.springframework.resilience.annotation.Retryable",
            "org.springframework.resilience.",
            "RetryAnnotationInterceptor"),
    SPRING_RETRY(
            "org.springframework.retry.annotation.Retryable",
            "org.springframework.retry.",
            "AnnotationAwareRetryOperationsInterceptor"),
    RESILIENCE4J_RETRY("io.github.resilience4j.retry.annotation.Retry", "io.github.resilience4j.", "RetryAspect"),
    TIME_LIMITER(
            "io.github.resilience4j.timelimiter.annotation.TimeLimiter",
            "io.github.resilience4j.",
            "TimeLimiterAspect");

    private final String annotation;
    private final String library;
    private final String advice;

    Neighbour(String annotation, String library, String advice) {
        this.annotation = annotation;
        this.library = library;
        this.advice = advice;
    }

    /** Returns its annotation on the method or else the class, which may be missing. */
    MergedAnnotation<?> on(Method method, Class<?> type) {
        var search = MergedAnnotations.search(MergedAnnotations.SearchStrategy.TYPE_HIERARCHY);
        MergedAnnotation<?> own = search.from(method).get(annotation);
        return own.isPresent() ? own : search.from(type).get(annotation);
    }

    /** Returns its place in a proxy's chain, or -1. */
    int indexIn(Advised proxy, BeanFactory beans) {
        Advisor[] chain = proxy.getAdvisors();
        for (int i = 0; i < chain.length; i++) {
            Class<?> type = classOf(chain[i], beans);
            if (type != null
                    && type.getName().startsWith(library)
                    && type.getSimpleName().equals(advice)) {
                return i;
            }
        }
        return -1;
    }

    private static @Nullable Class<?> classOf(Advisor advisor, BeanFactory beans) {
        if (advisor instanceof AspectJPrecedenceInformation aspect) {
            return beans.containsBean(aspect.getAspectName()) ? beans.getType(aspect.getAspectName(), false) : null;
        }
        return advisor.getAdvice().getClass();
    }
}
