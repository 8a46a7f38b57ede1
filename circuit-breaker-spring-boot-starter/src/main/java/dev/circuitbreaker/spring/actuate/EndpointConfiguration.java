package dev.circuitbreaker.spring.actuate;

import org.apache.commons.logging.LogFactory;
import org.springframework.aot.hint.annotation.RegisterReflectionForBinding;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportRuntimeHints;
import org.springframework.context.annotation.Lazy;

/** Internal. Registers the endpoint, where it is exposed, under an id that is free. It is never lazy, since it records for the chart. */
@Configuration(proxyBeanMethods = false)
@RegisterReflectionForBinding({BreakerView.class, Fleet.Status.class})
@ImportRuntimeHints(Dashboard.Hints.class)
@Import({HealthConfiguration.class, BodyLimit.class, GivenFields.class, UrlNames.class})
public class EndpointConfiguration {
    EndpointConfiguration(ApplicationContext context) {
        if (Resilience4j.isIn(context.getClassLoader())) {
            LogFactory.getLog(BreakersEndpoint.class)
                    .info(
                            "Resilience4j has the endpoint id 'circuitbreakers', so the endpoint for @CircuitProtected takes the id 'circuitprotected', for exposure and access too");
        }
    }

    @Bean
    @ConditionalOnMissingClass({Resilience4j.ON_BOOT_3, Resilience4j.ON_BOOT_4})
    @ConditionalOnAvailableEndpoint
    @Lazy(false)
    BreakersEndpoint.Usual circuitProtectedEndpoint(ApplicationContext beans) {
        return new BreakersEndpoint.Usual(beans);
    }

    @Bean
    @Conditional(Resilience4j.class)
    @ConditionalOnAvailableEndpoint
    @Lazy(false)
    BreakersEndpoint.BesideResilience4j circuitProtectedSecondEndpoint(ApplicationContext beans) {
        return new BreakersEndpoint.BesideResilience4j(beans);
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
