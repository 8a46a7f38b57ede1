package dev.circuitbreaker.spring.cloud;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.spring.testing.App;
import dev.circuitbreaker.spring.testing.Backend;
import dev.circuitbreaker.spring.testing.Contexts;
import dev.circuitbreaker.spring.testing.Timeouts;
import java.io.IOException;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.util.ClassUtils;

/** Both of Gateway's servers, with the same route. */
class GatewayTest extends Contexts {

    @AutoClose
    private final Backend backend = new Backend();

    private App gateway(WebApplicationType type, String... more) {
        boolean mvc = type == WebApplicationType.SERVLET;
        String route = "spring.cloud.gateway.server." + (mvc ? "webmvc" : "webflux") + ".routes[0].";
        List<String> properties = new ArrayList<>(List.of(
                "test.with=springframework.cloud," + (mvc ? "gateway.server.mvc" : "gateway"),
                "spring.cloud.gateway.server.webflux.enabled=" + !mvc,
                App.NO_GRPC,
                route + "id=stock",
                route + "uri=http://" + backend.host(),
                route + "predicates[0]=Path=/stock/**",
                route + "filters[0].name=CircuitBreaker",
                route + "filters[0].args." + (mvc ? "id" : "name") + "=stock",
                route + "filters[0].args.statusCodes=503",
                "circuit-breaker.services.stock.failure-threshold=2"));
        properties.addAll(List.of(more));
        List<Class<?>> beans = new ArrayList<>(mvc ? List.of() : List.of(netty()));
        if (properties.contains(Timeouts.SETTING)) {
            beans.add(Timeouts.class);
        }
        return new App(type, beans, properties.toArray(String[]::new));
    }

    /** Boot would choose Tomcat, which is on the class path too. The class is in another package on each Boot line. */
    private static Class<?> netty() {
        String name = "org.springframework.boot.%s.netty.NettyReactiveWebServerFactory";
        boolean boot4 = ClassUtils.isPresent(name.formatted("reactor"), null);
        return ClassUtils.resolveClassName(name.formatted(boot4 ? "reactor" : "web.embedded"), null);
    }

    @ParameterizedTest
    @EnumSource(names = {"SERVLET", "REACTIVE"})
    void onlyTheBackendOpensARouteAndARefusalIsA503(WebApplicationType type) throws IOException {
        try (App app = gateway(type)) {
            CircuitBreaker stock = app.breaker("stock");
            for (int i = 1; i <= 5; i++) {
                leave(
                        app,
                        "POST /stock/hang HTTP/1.1\r\nHost: localhost\r\nContent-Type: text/plain\r\n"
                                + "Content-Length: 1000000\r\n\r\n" + "x".repeat(40_000));
                List<Long> expected = List.of(0L, 0L, (long) i);
                await().untilAsserted(() -> assertThat(counts(stock)).isEqualTo(expected));
            }

            assertThat(app.post("/stock/reset", "{}").statusCode()).isEqualTo(500);
            app.get("/stock/503");
            assertThat(counts(stock)).containsExactly(0L, 2L, 5L);

            HttpResponse<String> refused = app.get("/stock/200");
            assertThat(refused.statusCode()).isEqualTo(503);
            // The backend asked for 120 seconds, which Gateway does not pass to the breaker.
            long wait =
                    stock.snapshot().retryAfter().orElseThrow().plusMillis(999).toSeconds();
            assertThat(wait).isLessThan(120);
            assertThat(refused.headers().firstValue("Retry-After")).hasValue(Long.toString(wait));
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"SERVLET", "REACTIVE"})
    void aTimeoutIsA504(WebApplicationType type) {
        try (App app = gateway(type, Timeouts.SETTING)) {
            HttpResponse<String> late =
                    Timeouts.expire(app, backend, () -> app.get("/stock/hang")).join();
            assertThat(late.statusCode()).isEqualTo(504);
            assertThat(app.get("/stock/200").body()).isEqualTo("body 200");
            assertThat(counts(app.breaker("stock"))).containsExactly(1L, 1L, 0L);
        }
    }

    @Test
    void aCallerThatStopsWaitingIsIgnored() throws IOException {
        try (App app = gateway(WebApplicationType.REACTIVE)) {
            leave(app, "GET /stock/hang HTTP/1.1\r\nHost: localhost\r\n\r\n");
            await().untilAsserted(() -> assertThat(counts(app.breaker("stock"))).containsExactly(0L, 0L, 1L));
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"SERVLET", "REACTIVE"})
    void aRouteStillWorksWithBreakersSwitchedOff(WebApplicationType type) {
        try (App app = gateway(type, "circuit-breaker.enabled=false")) {
            app.breaker("stock").forceOpen();
            assertThat(app.get("/stock/200").body()).isEqualTo("body 200");
        }
    }

    @Test
    void aDefaultFilterWithNoNameJudgesEachRouteAlone() {
        String gateway = "spring.cloud.gateway.server.webflux.";
        try (App app = gateway(
                WebApplicationType.REACTIVE,
                gateway + "default-filters[0]=CircuitBreaker",
                gateway + "httpclient.response-timeout=500ms",
                gateway + "routes[1].id=sick",
                gateway + "routes[1].uri=http://" + backend.host(),
                gateway + "routes[1].predicates[0]=Path=/sick/**",
                "circuit-breaker.defaults.failure-threshold=2")) {
            assertThat(Stream.of("/sick/hang", "/sick/hang", "/sick/200", "/stock/200")
                            .map(path -> app.get(path).statusCode()))
                    .containsExactly(504, 504, 503, 200);
            assertThat(app.breaker("sick").getState()).isEqualTo(CircuitState.OPEN);
        }
    }

    /** Hangs up once the backend has the request. */
    private void leave(App app, String request) throws IOException {
        int before = backend.requests.get();
        URI gateway = URI.create(app.url(""));
        try (Socket caller = new Socket(gateway.getHost(), gateway.getPort())) {
            caller.getOutputStream().write(request.getBytes(UTF_8));
            await().until(() -> backend.requests.get() > before);
        }
    }
}
