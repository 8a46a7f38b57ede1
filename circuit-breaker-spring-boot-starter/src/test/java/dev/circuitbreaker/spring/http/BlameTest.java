package dev.circuitbreaker.spring.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.spring.testing.App;
import dev.circuitbreaker.spring.testing.Backend;
import dev.circuitbreaker.spring.testing.Contexts;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.reactivestreams.Publisher;
import org.springframework.boot.WebApplicationType;
import org.springframework.core.io.InputStreamResource;
import org.springframework.http.HttpRequest;
import org.springframework.http.client.ClientHttpRequestInterceptor;
import org.springframework.http.client.ClientHttpResponse;
import org.springframework.http.client.SimpleClientHttpRequestFactory;
import org.springframework.http.client.support.HttpRequestWrapper;
import org.springframework.web.client.RestClient;
import org.springframework.web.reactive.function.client.ClientRequest;
import org.springframework.web.reactive.function.client.ExchangeFilterFunction;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** What the application's own code throws says nothing about the host. */
class BlameTest extends Contexts {
    private static final String ENABLED = "circuit-breaker.http-clients.enabled=true";

    @AutoClose
    private final Backend backend = new Backend();

    static class Mine extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    /** Has no token for {@code /unsent}, and makes its own exception of every error. */
    private static final ClientHttpRequestInterceptor INTERCEPTOR = (request, body, next) -> {
        if (request.getURI().getPath().equals("/unsent")) {
            throw new Mine();
        }
        try {
            ClientHttpResponse response = next.execute(request, body);
            if (!response.getStatusCode().isError()) {
                return response;
            }
            response.close();
            throw new Mine();
        } catch (IOException lost) {
            throw new Mine();
        }
    };

    private static final ExchangeFilterFunction FILTER = (request, next) -> {
        if (request.url().getPath().equals("/unsent")) {
            throw new Mine();
        }
        return next.exchange(request)
                .onErrorMap(lost -> new Mine())
                .flatMap(response -> response.statusCode().isError()
                        ? response.releaseBody().then(Mono.error(new Mine()))
                        : Mono.just(response));
    };

    @SuppressWarnings("removal") // Spring 7 retires RestTemplate, but applications still have it.
    private static UnaryOperator<String> client(App app, String kind) throws ReflectiveOperationException {
        if (kind.equals("RestClient")) {
            RestClient rest = app.bean(RestClient.Builder.class)
                    .requestInterceptor(INTERCEPTOR)
                    .build();
            return url -> rest.get().uri(url).retrieve().body(String.class);
        }
        if (kind.equals("WebClient")) {
            WebClient web = app.bean(WebClient.Builder.class).filter(FILTER).build();
            return url -> web.get().uri(url).retrieve().bodyToMono(String.class).block();
        }
        Object templates = app.context.getBean("restTemplateBuilder");
        var template = (org.springframework.web.client.RestTemplate)
                templates.getClass().getMethod("build").invoke(templates);
        template.getInterceptors().add(INTERCEPTOR);
        return url -> template.getForObject(url, String.class);
    }

    private List<Long> counts(App app) {
        return counts(app.bean(HostBreakers.class).of(URI.create(backend.url(200)), false));
    }

    @ParameterizedTest
    @ValueSource(strings = {"RestClient", "RestTemplate", "WebClient"})
    void anInterceptorsExceptionCountsAsWhatTheHostDid(String kind) throws ReflectiveOperationException {
        try (App app = new App(WebApplicationType.NONE, List.of(), ENABLED)) {
            UnaryOperator<String> client = client(app, kind);
            for (int i = 0; i < 5; i++) {
                assertThatThrownBy(() -> client.apply(backend.url("unsent"))).isInstanceOf(Mine.class);
                assertThatThrownBy(() -> client.apply(backend.url(404))).isInstanceOf(Mine.class);
            }
            assertThat(client.apply(backend.url(200))).isEqualTo("body 200");
            assertThat(counts(app)).containsExactly(6L, 0L, 5L);

            assertThatThrownBy(() -> client.apply(backend.url(500))).isInstanceOf(Mine.class);
            assertThatThrownBy(() -> client.apply(backend.url("reset"))).isInstanceOf(Mine.class);
            assertThat(counts(app)).containsExactly(6L, 2L, 5L);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"RestClient", "WebClient"})
    void recordExceptionsHasTheLastWord(String kind) throws ReflectiveOperationException {
        try (App app = new App(
                WebApplicationType.NONE,
                List.of(),
                ENABLED,
                "circuit-breaker.services.http.record-exceptions=" + Mine.class.getName())) {
            UnaryOperator<String> client = client(app, kind);
            assertThatThrownBy(() -> client.apply(backend.url("unsent"))).isInstanceOf(Mine.class);
            assertThat(counts(app)).containsExactly(0L, 1L, 0L);
        }
    }

    @ParameterizedTest
    @CsvSource({"hang,0,1", "500,0,1", "404,1,0"})
    void ofAnInterceptorsTriesTheLastCounts(String second, long successes, long failures) {
        try (App app = new App(WebApplicationType.NONE, List.of(), ENABLED)) {
            SimpleClientHttpRequestFactory impatient = new SimpleClientHttpRequestFactory();
            impatient.setReadTimeout(second.equals("hang") ? 500 : 30_000);
            RestClient rest = app.bean(RestClient.Builder.class)
                    .requestFactory(impatient)
                    .requestInterceptor((request, body, next) -> {
                        next.execute(request, body).close();
                        HttpRequest again = new HttpRequestWrapper(request) {
                            @Override
                            public URI getURI() {
                                return URI.create(backend.url(second));
                            }
                        };
                        return INTERCEPTOR.intercept(again, body, next);
                    })
                    .build();
            assertThatThrownBy(() -> rest.get().uri(backend.url(401)).retrieve().toBodilessEntity())
                    .isInstanceOf(Mine.class);
            assertThat(backend.requests).hasValue(2);
            assertThat(counts(app)).containsExactly(successes, failures, 0L);
        }
    }

    @Test
    void aBodyThatFailsIsNotTheHostsFault() throws IOException {
        try (App app = new App(WebApplicationType.NONE, List.of(), ENABLED)) {
            InputStream closed = InputStream.nullInputStream();
            closed.close();
            RestClient rest = app.bean(RestClient.Builder.class).build();
            assertThatThrownBy(() -> rest.post()
                            .uri(backend.url("hang"))
                            .body(new InputStreamResource(closed))
                            .retrieve()
                            .toBodilessEntity())
                    .hasRootCauseInstanceOf(IOException.class);
            assertThat(counts(app)).containsExactly(0L, 0L, 1L);

            WebClient web = app.bean(WebClient.Builder.class).build();
            Mono<String> broken = Mono.error(new IOException("disk"));
            for (Publisher<String> body : List.of(broken, Flux.just("start").concatWith(broken))) {
                assertThatThrownBy(() -> post(web, "hang", body)).hasStackTraceContaining("disk");
            }
            assertThat(counts(app)).containsExactly(0L, 0L, 3L);

            assertThatThrownBy(() -> post(web, "reset", Mono.just("whole"))).hasRootCauseInstanceOf(IOException.class);
            assertThat(counts(app)).containsExactly(0L, 1L, 3L);
        }
    }

    private void post(WebClient web, String wish, Publisher<String> body) {
        web.post()
                .uri(backend.url(wish))
                .body(body, String.class)
                .retrieve()
                .toBodilessEntity()
                .block(Duration.ofSeconds(30));
    }

    @Test
    void aFilterBeforeTheGuardStillChoosesTheHost() {
        try (Backend other = new Backend();
                App app = new App(WebApplicationType.NONE, List.of(), ENABLED)) {
            WebClient.Builder builder = WebClient.builder()
                    .filter((request, next) -> next.exchange(ClientRequest.from(request)
                            .url(URI.create(backend.url(404)))
                            .build()));
            new WebClientGuard(app.bean(HostBreakers.class)).addTo(builder);
            WebClient web = builder.build().mutate().filter(FILTER).build();
            assertThatThrownBy(() -> web.get()
                            .uri(other.url(200))
                            .retrieve()
                            .toBodilessEntity()
                            .block())
                    .isInstanceOf(Mine.class);
            assertThat(app.bean(CircuitBreakerRegistry.class).getKeys("http")).containsOnlyKeys(backend.host());
            assertThat(counts(app)).containsExactly(1L, 0L, 0L);
        }
    }
}
