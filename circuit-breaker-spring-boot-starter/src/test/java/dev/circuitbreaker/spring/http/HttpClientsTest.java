package dev.circuitbreaker.spring.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.core.Permit;
import dev.circuitbreaker.spring.testing.App;
import dev.circuitbreaker.spring.testing.Backend;
import java.io.IOException;
import java.net.ConnectException;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.http.client.ClientHttpRequestFactory;
import org.springframework.http.client.SimpleClientHttpRequestFactory;
import org.springframework.http.client.reactive.ReactorClientHttpConnector;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestClientResponseException;
import org.springframework.web.client.RestOperations;
import org.springframework.web.client.support.RestClientAdapter;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.service.annotation.GetExchange;
import org.springframework.web.service.invoker.HttpServiceProxyFactory;
import reactor.core.publisher.Mono;

class HttpClientsTest {
    private static final String ENABLED = "circuit-breaker.http-clients.enabled=true";

    @AutoClose
    private final Backend one = new Backend();

    @AutoClose
    private final Backend two = new Backend();

    interface Remote {
        @GetExchange
        String get(URI uri);
    }

    /** Returns a function from a URL to the body, for a failed response too. */
    @SuppressWarnings("removal") // Spring 7 retires RestTemplate, but applications still have it.
    private static UnaryOperator<String> client(App app, String kind) throws ReflectiveOperationException {
        SimpleClientHttpRequestFactory impatient = new SimpleClientHttpRequestFactory();
        impatient.setReadTimeout(500);
        RestClient rest =
                app.bean(RestClient.Builder.class).requestFactory(impatient).build();
        // The builder's class is in another package on each Boot line.
        Object templates = app.context.getBean("restTemplateBuilder");
        var template = (RestOperations) templates.getClass().getMethod("build").invoke(templates);
        template.getClass()
                .getMethod("setRequestFactory", ClientHttpRequestFactory.class)
                .invoke(template, impatient);
        WebClient web = app.bean(WebClient.Builder.class)
                .clientConnector(new ReactorClientHttpConnector(
                        reactor.netty.http.client.HttpClient.newConnection().responseTimeout(Duration.ofMillis(500))))
                .build();
        Remote remote = HttpServiceProxyFactory.builderFor(RestClientAdapter.create(rest))
                .build()
                .createClient(Remote.class);
        return url -> {
            try {
                return switch (kind) {
                    case "RestClient" -> rest.get().uri(url).retrieve().body(String.class);
                    case "RestTemplate" -> template.getForObject(url, String.class);
                    case "WebClient" ->
                        web.get()
                                .uri(url)
                                .exchangeToMono(response -> response.bodyToMono(String.class))
                                .block();
                    default -> remote.get(URI.create(url));
                };
            } catch (RestClientResponseException failed) {
                return failed.getResponseBodyAsString();
            }
        };
    }

    @ParameterizedTest
    @ValueSource(strings = {"RestClient", "RestTemplate", "WebClient", "interface"})
    void onlyTheHostThatIsDownIsRefused(String kind) throws ReflectiveOperationException {
        try (App app = new App(WebApplicationType.NONE, List.of(), ENABLED)) {
            UnaryOperator<String> client = client(app, kind);
            assertThat(client.apply(one.url(404))).isEqualTo("body 404");
            assertThatThrownBy(() -> client.apply(one.url("reset"))).hasRootCauseInstanceOf(IOException.class);
            assertThatThrownBy(() -> client.apply(one.url("hang"))).isNotInstanceOf(CircuitBreakerException.class);
            assertThat(Stream.of(408, 429, 503).map(status -> client.apply(one.url(status))))
                    .containsExactly("body 408", "body 429", "body 503");

            int sent = one.requests.get();
            assertThatThrownBy(() -> client.apply(one.url(200)))
                    .isInstanceOfSatisfying(
                            CircuitBreakerException.class,
                            refusal -> assertThat(refusal.getRetryAfter()).hasValue(Duration.ofMinutes(2)));
            assertThat(one.requests).hasValue(sent);
            assertThat(client.apply(two.url(200))).isEqualTo("body 200");
            assertThat(app.bean(CircuitBreakerRegistry.class).getKeys("http")).containsOnlyKeys(one.host(), two.host());

            two.close();
            assertThatThrownBy(() -> client.apply(two.url(200))).hasRootCauseInstanceOf(ConnectException.class);
            assertThat(app.breaker("http").snapshot().failures()).isEqualTo(6);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"RestClient", "RestTemplate", "WebClient", "interface"})
    void aLimitIsForEachHostOrForAllThatAServiceLists(String kind) throws ReflectiveOperationException {
        try (Backend listed = new Backend();
                App app = new App(
                        WebApplicationType.NONE,
                        List.of(),
                        ENABLED,
                        "circuit-breaker.services.http.max-concurrent-calls=1",
                        "circuit-breaker.services.pay.max-concurrent-calls=1",
                        "circuit-breaker.services.pay.hosts=" + listed.host())) {
            UnaryOperator<String> client = client(app, kind);
            for (Backend host : List.of(one, listed)) {
                CircuitBreaker breaker = app.bean(HostBreakers.class).of(URI.create(host.url(200)), false);
                Permit other = breaker.acquire();
                assertThatThrownBy(() -> client.apply(host.url(200)))
                        .isInstanceOfSatisfying(
                                CircuitBreakerException.class,
                                refusal -> assertThat(refusal.getKind()).isEqualTo(CircuitBreakerException.Kind.LIMIT));
                assertThat(host.requests).hasValue(0);
                assertThat(client.apply(two.url(200))).isEqualTo("body 200");
                other.success();

                // With one slot, each call shows that the one before it gave its slot back.
                assertThatThrownBy(() -> client.apply(host.url("reset"))).hasRootCauseInstanceOf(IOException.class);
                assertThatThrownBy(() -> client.apply(host.url("hang"))).isNotInstanceOf(CircuitBreakerException.class);
                assertThat(Stream.of(500, 200).map(status -> client.apply(host.url(status))))
                        .containsExactly("body 500", "body 200");
                assertThat(breaker.snapshot().running()).hasValue(0);
            }
        }
    }

    @Test
    void aRequestHoldsItsSlotUntilItIsCancelled() {
        try (App app = new App(
                WebApplicationType.NONE, List.of(), ENABLED, "circuit-breaker.defaults.max-concurrent-calls=1")) {
            WebClient web = app.bean(WebClient.Builder.class).build();
            Mono<String> good = web.get().uri(one.url(200)).retrieve().bodyToMono(String.class);
            var hung =
                    web.get().uri(one.url("hang")).retrieve().toBodilessEntity().subscribe();
            assertThatThrownBy(good::block).isInstanceOf(CircuitBreakerException.class);
            hung.dispose();
            assertThat(good.block()).isEqualTo("body 200");
        }
    }

    @Test
    void aServiceCanListItsHosts() throws ReflectiveOperationException {
        try (App app = new App(
                WebApplicationType.NONE,
                List.of(),
                ENABLED,
                "circuit-breaker.services.anyPort.hosts=127.0.0.1,my_host",
                "circuit-breaker.services.exact.hosts=" + one.host())) {
            assertThat(Stream.of(one.url(500), two.url(200)).map(client(app, "RestClient")))
                    .containsExactly("body 500", "body 200");
            assertThat(List.of(
                            app.breaker("exact").snapshot().failures(),
                            app.breaker("anyPort").snapshot().successes()))
                    .containsOnly(1L);
            assertThat(app.bean(HostBreakers.class)
                            .of(URI.create("https://MY_host/x"), false)
                            .getName())
                    .isEqualTo("anyPort");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"circuit-breaker.http-clients.enabled=false", "circuit-breaker.enabled=false"})
    void eitherSwitchLeavesClientsAlone(String off) throws ReflectiveOperationException {
        try (App app = new App(WebApplicationType.NONE, List.of(), ENABLED, off)) {
            assertThat(client(app, "RestClient").apply(one.url(500))).isEqualTo("body 500");
            assertThat(app.bean(CircuitBreakerRegistry.class).getStates()).isEmpty();
        }
    }

    @Test
    @SuppressWarnings("removal") // Spring 7 retires RestTemplate, but applications still have it.
    void aTemplateStaysProtectedWhateverIsSetLater() throws ReflectiveOperationException {
        try (App app = new App(WebApplicationType.NONE, List.of(), ENABLED)) {
            Object templates = app.context.getBean("restTemplateBuilder");
            var template = (org.springframework.web.client.RestTemplate)
                    templates.getClass().getMethod("build").invoke(templates);
            AtomicInteger intercepted = new AtomicInteger();
            template.setInterceptors(List.of((request, body, next) -> {
                intercepted.incrementAndGet();
                return next.execute(request, body);
            }));
            template.getForObject(one.url(200), String.class);
            template.setInterceptors(List.of());
            template.getForObject(one.url(200), String.class);

            assertThat(intercepted).hasValue(1);
            assertThat(app.breaker("http").snapshot().successes()).isEqualTo(2);
        }
    }

    @Test
    void aClientThatIsMutatedOrABuilderThatIsClonedCountsEachRequestOnce() {
        try (App app = new App(WebApplicationType.NONE, List.of(), ENABLED)) {
            RestClient.Builder builder = app.bean(RestClient.Builder.class)
                    .requestInterceptor((request, body, next) -> next.execute(request, body));
            for (RestClient client : List.of(
                    builder.build(),
                    builder.clone().build(),
                    builder.build()
                            .mutate()
                            .requestFactory(new SimpleClientHttpRequestFactory())
                            .build())) {
                client.get().uri(one.url(200)).retrieve().toBodilessEntity();
            }
            assertThat(app.breaker("http").snapshot().successes()).isEqualTo(3);
        }
    }
}
