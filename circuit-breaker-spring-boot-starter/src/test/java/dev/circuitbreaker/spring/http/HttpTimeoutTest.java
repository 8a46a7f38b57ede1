package dev.circuitbreaker.spring.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.circuitbreaker.core.CallTimeoutException;
import dev.circuitbreaker.spring.testing.App;
import dev.circuitbreaker.spring.testing.Backend;
import dev.circuitbreaker.spring.testing.Contexts;
import dev.circuitbreaker.spring.testing.Timeouts;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.WebApplicationType;
import org.springframework.http.client.JdkClientHttpRequestFactory;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestOperations;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Mono;

class HttpTimeoutTest extends Contexts {
    @AutoClose
    private final Backend backend = new Backend();

    @RestController
    static class Routes {
        private final WebClient client;

        Routes(WebClient.Builder builder, @Value("${backend}") String backend) {
            client = builder.baseUrl(backend).build();
        }

        @GetMapping("/direct")
        Mono<String> direct() {
            return client.get().retrieve().bodyToMono(String.class);
        }

        @GetMapping("/wrapped")
        Mono<String> wrapped() {
            return direct().onErrorMap(IllegalStateException::new);
        }
    }

    private App app(WebApplicationType type, Class<?>... beans) {
        return new App(
                type,
                List.of(beans),
                Timeouts.SETTING,
                "backend=" + backend.url("hang"),
                "circuit-breaker.http-clients.enabled=true",
                "circuit-breaker.services.secret.hosts=" + backend.host(),
                "circuit-breaker.services.secret.max-concurrent-calls=1");
    }

    @Test
    void eachClientEndsOnTimeAndWorksAfterwards() throws ReflectiveOperationException {
        try (App app = app(WebApplicationType.NONE, Timeouts.class)) {
            RestClient rest = app.bean(RestClient.Builder.class)
                    .requestFactory(new JdkClientHttpRequestFactory())
                    .build();
            // The builder's class is in another package on each Boot line.
            Object templates = app.context.getBean("restTemplateBuilder");
            @SuppressWarnings("removal") // Spring 7 retires RestTemplate, but applications still have it.
            var template =
                    (RestOperations) templates.getClass().getMethod("build").invoke(templates);
            WebClient web = app.bean(WebClient.Builder.class).build();
            @SuppressWarnings("removal")
            List<UnaryOperator<String>> clients = List.of(
                    url -> rest.get().uri(url).retrieve().body(String.class),
                    url -> template.getForObject(url, String.class),
                    url -> web.get()
                            .uri(url)
                            .retrieve()
                            .bodyToMono(String.class)
                            .block());

            for (UnaryOperator<String> client : clients) {
                var call = Timeouts.expire(app, backend, () -> client.apply(backend.url("hang")));
                assertThatThrownBy(call::join).cause().isInstanceOf(CallTimeoutException.class);
                assertThat(client.apply(backend.url(200))).isEqualTo("body 200");
            }
            assertThat(counts(app.breaker("secret"))).containsExactly(3L, 3L, 0L);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"SERVLET", "REACTIVE"})
    void escapingAControllerItIsA504ThatNamesNoBreaker(WebApplicationType type) {
        try (App app = app(type, Timeouts.class, Routes.class)) {
            for (String path : List.of("/direct", "/wrapped")) {
                HttpResponse<String> answer =
                        Timeouts.expire(app, backend, () -> app.get(path)).join();
                assertThat(answer.statusCode()).isEqualTo(504);
                assertThat(answer.body()).contains("took too long").doesNotContain("secret");
            }
        }
    }
}
