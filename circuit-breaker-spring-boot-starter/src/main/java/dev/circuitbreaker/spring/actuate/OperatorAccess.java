package dev.circuitbreaker.spring.actuate;

import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.actuate.autoconfigure.web.ManagementContextConfiguration;
import org.springframework.boot.actuate.endpoint.web.PathMappedEndpoints;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/**
 * Internal. Lets no breaker refuse a call that is made for a request to the endpoint. Accounts and sessions may live behind the
 * very breaker that the operator has come to close. Boot puts these filters on whichever port serves the endpoint.
 */
@ManagementContextConfiguration(proxyBeanMethods = false)
public class OperatorAccess {
    OperatorAccess() {}

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    @ConditionalOnBean(BreakersEndpoint.class)
    static class OnServlet {
        @Bean
        ServletOperators circuitProtectedServletOperators(ObjectProvider<PathMappedEndpoints> endpoints) {
            return new ServletOperators(new EndpointPath(endpoints));
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
    @ConditionalOnBean(BreakersEndpoint.class)
    static class OnWebFlux {
        @Bean
        WebFluxOperators circuitProtectedWebFluxOperators(ObjectProvider<PathMappedEndpoints> endpoints) {
            return new WebFluxOperators(new EndpointPath(endpoints));
        }
    }
}
