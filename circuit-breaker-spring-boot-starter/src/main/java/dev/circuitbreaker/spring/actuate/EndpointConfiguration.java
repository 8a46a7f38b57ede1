package dev.circuitbreaker.spring.actuate;

import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.spring.setup.InstanceName;
import java.util.stream.Stream;
import org.apache.commons.logging.LogFactory;
import org.springframework.aot.hint.annotation.RegisterReflectionForBinding;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.actuate.autoconfigure.endpoint.PropertiesEndpointAccessResolver;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.actuate.endpoint.EndpointAccessResolver;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportRuntimeHints;
import org.springframework.core.env.Environment;

/** Internal. Registers the endpoint, where it is exposed, under an id that is free. */
@Configuration(proxyBeanMethods = false)
@RegisterReflectionForBinding({BreakerView.class, Fleet.Status.class})
@ImportRuntimeHints(Dashboard.Hints.class)
@Import(HealthConfiguration.class)
public class EndpointConfiguration {
    EndpointConfiguration() {}

    @Bean
    BreakersEndpoint.Parts circuitProtectedEndpointParts(
            CircuitBreakerRegistry registry,
            Environment environment,
            ObjectProvider<EndpointAccessResolver> access,
            InstanceName instance,
            ObjectProvider<CsrfOffer> csrf,
            ObjectProvider<Fleet> fleet) {
        return new BreakersEndpoint.Parts(
                registry,
                environment,
                access.getIfAvailable(() -> new PropertiesEndpointAccessResolver(environment)),
                instance,
                csrf.getIfAvailable(() -> () -> {}),
                fleet.getIfAvailable());
    }

    @Bean
    GivenFields circuitProtectedGivenFields() {
        return new GivenFields();
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.web.servlet.DispatcherServlet")
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    @Import({BodyLimit.class, BodyLimit.OnMvc.class})
    static class LimitedOnMvc {}

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
    @Import(BodyLimit.class)
    static class LimitedOnWebFlux {
        @Bean
        BodyLimit.OnWebFlux circuitProtectedBodyLimit(Environment environment) {
            return new BodyLimit.OnWebFlux(Stream.of(BreakersEndpoint.ID, BreakersEndpoint.SECOND_ID)
                    .map(id -> environment.getProperty("management.endpoints.web.path-mapping." + id, id))
                    .toList());
        }
    }

    @Bean
    @Conditional(Resilience4j.Absent.class)
    @ConditionalOnAvailableEndpoint
    BreakersEndpoint.Usual circuitProtectedEndpoint(BreakersEndpoint.Parts parts) {
        return new BreakersEndpoint.Usual(parts);
    }

    @Configuration(proxyBeanMethods = false)
    @Conditional(Resilience4j.Present.class)
    static class SecondId {
        SecondId() {
            LogFactory.getLog(BreakersEndpoint.class)
                    .info(
                            "Resilience4j has the endpoint id 'circuitbreakers', so the endpoint for @CircuitProtected takes the id 'circuitprotected', for exposure and access too");
        }

        @Bean
        @ConditionalOnAvailableEndpoint
        BreakersEndpoint.BesideResilience4j circuitProtectedSecondEndpoint(BreakersEndpoint.Parts parts) {
            return new BreakersEndpoint.BesideResilience4j(parts);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.security.web.csrf.CsrfToken")
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    static class SecuredServlet {
        @Bean
        CsrfOffer circuitProtectedCsrfOffer() {
            return new CsrfOffer.OnServlet();
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.security.web.server.csrf.CsrfToken")
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
    static class SecuredWebFlux {
        @Bean
        CsrfOffer.OnWebFlux circuitProtectedCsrfFilter() {
            return new CsrfOffer.OnWebFlux();
        }
    }
}
