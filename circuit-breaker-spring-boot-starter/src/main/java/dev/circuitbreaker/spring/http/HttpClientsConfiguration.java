package dev.circuitbreaker.spring.http;

import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.web.client.RestClientCustomizer;
import org.springframework.boot.web.client.RestTemplateCustomizer;
import org.springframework.boot.web.reactive.function.client.WebClientCustomizer;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.ImportRuntimeHints;
import org.springframework.web.reactive.function.client.WebClient;

/** Internal. Hooks into Boot's client builders. Boot 4 moved the customizer interfaces, so each is here twice. */
@Configuration(proxyBeanMethods = false)
@ImportRuntimeHints(Fields.Hints.class)
public class HttpClientsConfiguration {
    HttpClientsConfiguration() {}

    @Bean
    static ClientBeans circuitProtectedClientBeans(ObjectProvider<HostBreakers> breakers) {
        return new ClientBeans(breakers);
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(RestClientCustomizer.class)
    static class BlockingOnBoot3 {
        @Bean
        RestClientCustomizer circuitProtectedRestClients(HostBreakers breakers) {
            return new RestClients(breakers)::customize;
        }

        @Bean
        RestTemplateCustomizer circuitProtectedRestTemplates(HostBreakers breakers) {
            return new RestClients(breakers)::addTo;
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(org.springframework.boot.restclient.RestClientCustomizer.class)
    static class BlockingOnBoot4 {
        @Bean
        org.springframework.boot.restclient.RestClientCustomizer circuitProtectedBoot4RestClients(
                HostBreakers breakers) {
            return new RestClients(breakers)::customize;
        }

        @Bean
        org.springframework.boot.restclient.RestTemplateCustomizer circuitProtectedBoot4RestTemplates(
                HostBreakers breakers) {
            return new RestClients(breakers)::addTo;
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass({WebClient.class, WebClientCustomizer.class})
    static class ReactiveOnBoot3 {
        @Bean
        WebClientCustomizer circuitProtectedWebClients(HostBreakers breakers) {
            return new WebClientGuard(breakers)::addTo;
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass({WebClient.class, org.springframework.boot.webclient.WebClientCustomizer.class})
    static class ReactiveOnBoot4 {
        @Bean
        org.springframework.boot.webclient.WebClientCustomizer circuitProtectedBoot4WebClients(HostBreakers breakers) {
            return new WebClientGuard(breakers)::addTo;
        }
    }
}
