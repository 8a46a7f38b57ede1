package dev.circuitbreaker.spring.actuate;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.security.config.Customizer.withDefaults;

import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.spring.CircuitProtected;
import dev.circuitbreaker.spring.testing.App;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.config.annotation.web.configuration.EnableWebSecurity;
import org.springframework.security.config.annotation.web.reactive.EnableWebFluxSecurity;
import org.springframework.security.config.web.server.ServerHttpSecurity;
import org.springframework.security.core.userdetails.ReactiveUserDetailsService;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.core.userdetails.UserDetails;
import org.springframework.security.core.userdetails.UserDetailsService;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.server.SecurityWebFilterChain;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** The accounts are behind the breakers that the operator comes to close. */
class LockoutTest {
    private static final String ADA = "Basic " + Base64.getEncoder().encodeToString("ada:pw".getBytes(UTF_8));

    @RestController
    static class Accounts {
        @Autowired
        JdbcTemplate jdbc;

        @CircuitProtected("accounts")
        public UserDetails find(String name) {
            return User.withUsername(name)
                    .password(jdbc.queryForObject("select '{noop}pw'", String.class))
                    .build();
        }

        @CircuitProtected("accounts")
        public Mono<String> known(String name) {
            return Mono.just(name);
        }

        @GetMapping("/orders")
        public String orders() {
            return jdbc.queryForObject("select 'served'", String.class);
        }
    }

    @EnableWebSecurity
    static class Mvc {
        @Bean
        UserDetailsService users(Accounts accounts) {
            return accounts::find;
        }

        @Bean
        SecurityFilterChain security(HttpSecurity http) throws Exception {
            return http.authorizeHttpRequests(requests -> requests.requestMatchers("/orders")
                            .permitAll()
                            .anyRequest()
                            .authenticated())
                    .csrf(csrf -> csrf.disable())
                    .httpBasic(withDefaults())
                    .formLogin(withDefaults())
                    .build();
        }
    }

    @EnableWebFluxSecurity
    static class Flux {
        @Bean
        ReactiveUserDetailsService users(Accounts accounts) {
            return name -> Mono.fromCallable(() -> accounts.find(name))
                    .subscribeOn(Schedulers.boundedElastic())
                    // The answer of a client comes on a thread that no scheduler has started.
                    .flatMap(user -> Mono.fromFuture(() ->
                                    new CompletableFuture<String>().completeOnTimeout(name, 1, TimeUnit.MILLISECONDS))
                            .flatMap(accounts::known)
                            .thenReturn(user));
        }

        @Bean
        SecurityWebFilterChain security(ServerHttpSecurity http) {
            return http.authorizeExchange(exchanges -> exchanges
                            .pathMatchers("/orders")
                            .permitAll()
                            .anyExchange()
                            .authenticated())
                    .csrf(csrf -> csrf.disable())
                    .httpBasic(withDefaults())
                    .build();
        }
    }

    private static App heldOpen(WebApplicationType type, String... properties) {
        App app = new App(
                type,
                List.of(Accounts.class, type == WebApplicationType.SERVLET ? Mvc.class : Flux.class),
                Stream.concat(
                                Stream.of(
                                        App.EXPOSED,
                                        App.WRITABLE,
                                        "test.with=security,jdbc",
                                        "circuit-breaker.services.db.data-sources=dataSource",
                                        "circuit-breaker.services.db.call-timeout=30s"),
                                Stream.of(properties))
                        .toArray(String[]::new));
        app.breaker("db").forceOpen();
        app.breaker("accounts").forceOpen();
        return app;
    }

    @ParameterizedTest
    @CsvSource({"SERVLET,false", "SERVLET,true", "REACTIVE,false", "REACTIVE,true"})
    void anOperatorGetsInAndNobodyElseGetsPastTheHold(WebApplicationType type, boolean ownPort) {
        String[] elsewhere = {
            "management.server.port=0",
            "management.server.address=127.0.0.1",
            "management.server.base-path=/ops",
            "management.endpoints.web.base-path=/",
            "management.endpoints.web.path-mapping.circuitbreakers=cb"
        };
        try (App app = heldOpen(type, ownPort ? elsewhere : new String[0])) {
            String list = ownPort
                    ? "http://127.0.0.1:" + app.context.getEnvironment().getProperty("local.management.port")
                            + "/ops/cb"
                    : app.url(App.ENDPOINT);
            assertThat(App.send(HttpRequest.newBuilder(URI.create(list)), "Authorization", ADA)
                            .statusCode())
                    .isEqualTo(200);
            assertThat(app.get("/orders").statusCode()).isEqualTo(503);
            assertThat(app.get("/orders", "Authorization", ADA).statusCode()).isNotEqualTo(200);

            var close = HttpRequest.newBuilder(URI.create(list + "/db"))
                    .POST(HttpRequest.BodyPublishers.ofString("{\"state\": \"closed\"}"));
            assertThat(App.send(close, "Content-Type", "application/json").statusCode())
                    .isEqualTo(401);
            assertThat(App.send(close, "Authorization", ADA).statusCode()).isEqualTo(200);
            assertThat(app.breaker("db").getState()).isEqualTo(CircuitState.CLOSED);
            assertThat(app.get("/orders").body()).isEqualTo("served");
        }
    }

    @Test
    void theFormSignsInWhomThePageHasSentThere() {
        try (App app = heldOpen(WebApplicationType.SERVLET)) {
            String operator = cookie(app.get(App.ENDPOINT, "Accept", "text/html"));
            assertThat(app.get("/orders", "Cookie", operator).statusCode()).isEqualTo(503);
            HttpResponse<String> signedIn = signIn(app, operator);
            assertThat(signedIn.headers().firstValue("Location").orElseThrow()).contains(App.ENDPOINT);
            assertThat(app.post(App.ENDPOINT + "/accounts", "{'state': 'open'}", "Cookie", cookie(signedIn))
                            .statusCode())
                    .isEqualTo(200);

            String customer = cookie(app.get("/basket", "Accept", "text/html"));
            assertThat(signIn(app, customer).headers().firstValue("Location").orElseThrow())
                    .contains("error");
        }
    }

    private static HttpResponse<String> signIn(App app, String cookie) {
        var form = HttpRequest.newBuilder(URI.create(app.url("/login")))
                .POST(HttpRequest.BodyPublishers.ofString("username=ada&password=pw"));
        return App.send(form, "Content-Type", "application/x-www-form-urlencoded", "Cookie", cookie);
    }

    private static String cookie(HttpResponse<String> response) {
        return response.headers().firstValue("Set-Cookie").orElseThrow().replaceAll(";.*", "");
    }
}
