package dev.circuitbreaker.spring.actuate;

import java.util.stream.Stream;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.util.ClassUtils;

/** Resilience4j's starter has an endpoint and a health contributor with our names. Beside it, we take others. */
final class Resilience4j {
    private Resilience4j() {}

    private static boolean isIn(ConditionContext context) {
        return Stream.of("springboot3", "springboot")
                .anyMatch(line -> ClassUtils.isPresent(
                        "io.github.resilience4j." + line + ".circuitbreaker.monitoring.endpoint.CircuitBreakerEndpoint",
                        context.getClassLoader()));
    }

    static final class Present implements Condition {
        @Override
        public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
            return isIn(context);
        }
    }

    static final class Absent implements Condition {
        @Override
        public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
            return !isIn(context);
        }
    }
}
