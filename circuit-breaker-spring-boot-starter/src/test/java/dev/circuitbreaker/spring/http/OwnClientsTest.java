package dev.circuitbreaker.spring.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.springframework.test.web.client.match.MockRestRequestMatchers.anything;
import static org.springframework.test.web.client.response.MockRestResponseCreators.withSuccess;

import dev.circuitbreaker.spring.testing.App;
import dev.circuitbreaker.spring.testing.Backend;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.annotation.Bean;
import org.springframework.http.client.ClientHttpRequestInterceptor;
import org.springframework.http.client.SimpleClientHttpRequestFactory;
import org.springframework.mock.http.client.MockClientHttpResponse;
import org.springframework.test.web.client.MockRestServiceServer;
import org.springframework.web.client.RestClient;
import org.springframework.web.context.annotation.RequestScope;

/** Clients that an application makes and changes in its own ways work as they do with protection off. */
@SuppressWarnings("removal") // Spring 7 retires RestTemplate, but applications still have it.
class OwnClientsTest {
    private static final String[] RETRY = {
        "circuit-breaker.http-clients.enabled=true", "circuit-breaker.http-clients.retry=true"
    };

    @AutoClose
    private final Backend backend = new Backend();

    static class Templates {
        @Bean
        org.springframework.web.client.RestTemplate plain() {
            return new org.springframework.web.client.RestTemplate();
        }

        @Bean
        @RequestScope
        org.springframework.web.client.RestTemplate scoped() {
            return new org.springframework.web.client.RestTemplate();
        }

        @Bean
        String configuring(
                org.springframework.web.client.RestTemplate plain, org.springframework.web.client.RestTemplate scoped) {
            ((SimpleClientHttpRequestFactory) plain.getRequestFactory()).setReadTimeout(5000);
            return "done";
        }
    }

    /** Keeps a mock server for each builder, as Boot's test support does. */
    static class Mocked {
        final Map<RestClient.Builder, MockRestServiceServer> servers = new ConcurrentHashMap<>();

        @Bean
        RestClient.Builder builder() {
            RestClient.Builder builder = RestClient.builder();
            servers.put(builder, MockRestServiceServer.bindTo(builder).build());
            return builder;
        }
    }

    private static ClientHttpRequestInterceptor noting(List<String> passed, String name) {
        return (request, body, next) -> {
            passed.add(name);
            return next.execute(request, body);
        };
    }

    @Test
    void aTemplateMayBeScopedOrHaveItsFactoryCastWhileBeansAreMade() {
        try (App app = new App(WebApplicationType.SERVLET, List.of(Templates.class), RETRY)) {
            app.context
                    .getBean("plain", org.springframework.web.client.RestTemplate.class)
                    .getForObject(backend.url(200), String.class);
            assertThat(app.breaker("http").snapshot().successes()).isOne();
        }
    }

    @Test
    void aClientCopiedFromATemplateRetriesThroughItsOwnInterceptors() {
        try (App app = new App(WebApplicationType.SERVLET, List.of(Templates.class), RETRY)) {
            List<String> passed = new ArrayList<>();
            var template = app.context.getBean("plain", org.springframework.web.client.RestTemplate.class);
            template.getInterceptors().add(noting(passed, "application"));
            template.getForObject(backend.url(200), String.class);
            passed.clear();

            RestClient copy = RestClient.builder(template)
                    .requestInterceptor(noting(passed, "user"))
                    .build();
            assertThatThrownBy(copy.get().uri(backend.url(502)).retrieve()::toBodilessEntity)
                    .hasMessageContaining("502");
            assertThat(String.join(" ", passed)).isEqualTo("application user application user application user");
        }
    }

    @Test
    void aMockServerIsFoundByTheBuilderThatIsInjected() {
        try (App app = new App(WebApplicationType.NONE, List.of(Mocked.class), RETRY)) {
            RestClient.Builder builder = app.bean(RestClient.Builder.class);
            app.bean(Mocked.class).servers.get(builder).expect(anything()).andRespond(withSuccess("mocked", null));
            assertThat(builder.build().get().uri(backend.url(500)).retrieve().body(String.class))
                    .isEqualTo("mocked");
            assertThat(app.breaker("http").snapshot().successes()).isOne();
        }
    }

    @Test
    void aRetryNeverGoesPastAnInterceptorThatAnswersByItself() {
        try (App app = new App(WebApplicationType.NONE, List.of(), RETRY)) {
            RestClient client = app.bean(RestClient.Builder.class)
                    .requestInterceptor((request, body, next) -> new MockClientHttpResponse(new byte[0], 429))
                    .build();
            assertThatThrownBy(client.delete().uri(backend.url(200)).retrieve()::toBodilessEntity)
                    .hasMessageContaining("429");
            assertThat(backend.requests).hasValue(0);
        }
    }
}
