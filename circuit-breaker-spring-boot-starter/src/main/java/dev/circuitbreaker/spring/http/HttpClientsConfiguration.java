package dev.circuitbreaker.spring.http;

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
@ImportRuntimeHints(WatchedRequests.Hints.class)
public class HttpClientsConfiguration {
    HttpClientsConfiguration() {}

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(RestClientCustomizer.class)
    static class BlockingOnBoot3 {
        @Bean
        RestClientCustomizer circuitProtectedRestClients(HostBreakers breakers) {
            return new BlockingClientGuard(breakers)::addTo;
        }

        @Bean
        RestTemplateCustomizer circuitProtectedRestTemplates(HostBreakers breakers) {
            return new BlockingClientGuard(breakers)::addTo;
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(org.springframework.boot.restclient.RestClientCustomizer.class)
    static class BlockingOnBoot4 {
        @Bean
        org.springframework.boot.restclient.RestClientCustomizer circuitProtectedBoot4RestClients(
                HostBreakers breakers) {
            return new BlockingClientGuard(breakers)::addTo;
        }

        @Bean
        org.springframework.boot.restclient.RestTemplateCustomizer circuitProtectedBoot4RestTemplates(
                HostBreakers breakers) {
            return new BlockingClientGuard(breakers)::addTo;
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
