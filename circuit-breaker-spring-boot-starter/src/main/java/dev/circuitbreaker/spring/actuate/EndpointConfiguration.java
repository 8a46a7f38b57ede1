package dev.circuitbreaker.spring.actuate;

import dev.circuitbreaker.core.CircuitBreakerRegistry;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.aot.hint.annotation.RegisterReflectionForBinding;
import org.springframework.boot.actuate.autoconfigure.endpoint.PropertiesEndpointAccessResolver;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.EndpointId;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.util.ClassUtils;

/** Internal. Registers the endpoint, where it is exposed, under an id that is free. */
@Configuration(proxyBeanMethods = false)
@RegisterReflectionForBinding(BreakerView.class)
public class EndpointConfiguration {
    private static final Log LOG = LogFactory.getLog(BreakersEndpoint.class);
    private static final String RESILIENCE4J =
            "io.github.resilience4j.springboot3.circuitbreaker.monitoring.endpoint.CircuitBreakerEndpoint";
    private static final String RESILIENCE4J_ON_BOOT_4 =
            "io.github.resilience4j.springboot.circuitbreaker.monitoring.endpoint.CircuitBreakerEndpoint";

    EndpointConfiguration() {}

    @Bean
    @ConditionalOnMissingClass({RESILIENCE4J, RESILIENCE4J_ON_BOOT_4})
    @ConditionalOnAvailableEndpoint
    BreakersEndpoint.Usual circuitProtectedEndpoint(CircuitBreakerRegistry registry, Environment environment) {
        sayIfReadOnly(BreakersEndpoint.ID, environment);
        return new BreakersEndpoint.Usual(registry);
    }

    private static void sayIfReadOnly(String id, Environment environment) {
        if (new PropertiesEndpointAccessResolver(environment).accessFor(EndpointId.of(id), Access.READ_ONLY)
                != Access.UNRESTRICTED) {
            LOG.info("Endpoint '" + id
                    + "' is read-only. To force breakers with a POST, secure it and set management.endpoint." + id
                    + ".access=unrestricted");
        }
    }

    @Configuration(proxyBeanMethods = false)
    @Conditional(OnResilience4j.class)
    static class SecondId {
        SecondId() {
            LOG.info(
                    "Resilience4j has the endpoint id 'circuitbreakers', so the endpoint for @CircuitProtected takes the id 'circuitprotected', for exposure and access too");
        }

        @Bean
        @ConditionalOnAvailableEndpoint
        BreakersEndpoint.BesideResilience4j circuitProtectedSecondEndpoint(
                CircuitBreakerRegistry registry, Environment environment) {
            sayIfReadOnly(BreakersEndpoint.SECOND_ID, environment);
            return new BreakersEndpoint.BesideResilience4j(registry);
        }
    }

    static final class OnResilience4j implements Condition {
        @Override
        public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
            return Stream.of(RESILIENCE4J, RESILIENCE4J_ON_BOOT_4)
                    .anyMatch(name -> ClassUtils.isPresent(name, context.getClassLoader()));
        }
    }
}
