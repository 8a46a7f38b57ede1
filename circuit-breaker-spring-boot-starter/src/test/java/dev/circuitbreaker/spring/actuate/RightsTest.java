package dev.circuitbreaker.spring.actuate;

import static dev.circuitbreaker.spring.testing.App.json;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.security.config.Customizer.withDefaults;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.spring.testing.App;
import dev.circuitbreaker.spring.testing.EndpointRequests;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.EndpointAccessResolver;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.context.annotation.Bean;
import org.springframework.mock.env.MockEnvironment;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.config.annotation.web.configuration.EnableWebSecurity;
import org.springframework.security.config.annotation.web.reactive.EnableWebFluxSecurity;
import org.springframework.security.config.web.server.ServerHttpSecurity;
import org.springframework.security.core.userdetails.MapReactiveUserDetailsService;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.core.userdetails.UserDetails;
import org.springframework.security.core.userdetails.UserDetailsService;
import org.springframework.security.provisioning.InMemoryUserDetailsManager;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.server.SecurityWebFilterChain;
import org.springframework.security.web.util.matcher.RequestMatcher;

/** The endpoint's own checks hold wherever it is served. */
class RightsTest {
    private static UserDetails[] users() {
        return new UserDetails[] {
            User.withUsername("operator").password("{noop}pw").roles("ON_CALL").build(),
            User.withUsername("token")
                    .password("{noop}pw")
                    .authorities("SCOPE_ops")
                    .build(),
            User.withUsername("reader").password("{noop}pw").build()
        };
    }

    @EnableWebSecurity
    static class Mvc {
        @Bean
        UserDetailsService known() {
            return new InMemoryUserDetailsManager(users());
        }

        @Bean
        SecurityFilterChain security(HttpSecurity http) throws Exception {
            var endpoint = (RequestMatcher)
                    EndpointRequests.onServlet().getMethod("to", String[].class).invoke(null, (Object)
                            new String[] {"circuitbreakers", "circuitprotected"});
            return http.authorizeHttpRequests(requests -> requests.requestMatchers(endpoint)
                            .authenticated()
                            .anyRequest()
                            .permitAll())
                    .csrf(csrf -> csrf.disable())
                    .httpBasic(withDefaults())
                    .build();
        }
    }

    @EnableWebFluxSecurity
    static class Flux {
        @Bean
        MapReactiveUserDetailsService known() {
            return new MapReactiveUserDetailsService(users());
        }

        @Bean
        SecurityWebFilterChain security(ServerHttpSecurity http) {
            return http.authorizeExchange(exchanges -> exchanges.anyExchange().authenticated())
                    .csrf(csrf -> csrf.disable())
                    .httpBasic(withDefaults())
                    .build();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"SERVLET", "REACTIVE"})
    void onlyTheListedRolesForceUnderAnotherPathAndPort(WebApplicationType type) {
        try (App app = new App(
                type,
                List.of(type == WebApplicationType.SERVLET ? Mvc.class : Flux.class),
                App.EXPOSED,
                App.WRITABLE,
                "test.with=security",
                "management.server.port=0",
                "management.server.address=127.0.0.1",
                "management.endpoints.web.base-path=/manage",
                "management.endpoints.web.path-mapping.circuitbreakers=cb",
                "management.endpoint.circuitBreakers.roles=ADMIN,ON_CALL,SCOPE_ops")) {
            CircuitBreaker breaker = app.breaker("payments");
            String list = "http://127.0.0.1:" + app.context.getEnvironment().getProperty("local.management.port")
                    + "/manage/cb";
            String open = "{\"state\": \"open\"}";

            assertThat(App.send(HttpRequest.newBuilder(URI.create(list))).statusCode())
                    .isEqualTo(401);
            assertThat(json(get(list, "reader"), "$.mayForce")).isEqualTo(false);
            assertThat(json(get(list, "operator"), "$.mayForce")).isEqualTo(true);
            assertThat(json(get(list, "token"), "$.mayForce")).isEqualTo(true);
            assertThat(post(list + "/payments", "reader", open).statusCode()).isEqualTo(403);
            assertThat(post(list + "/payments", "operator", open + " ".repeat(70_000))
                            .statusCode())
                    .isEqualTo(413);
            assertThat(breaker.getState()).isEqualTo(CircuitState.CLOSED);

            assertThat(json(post(list + "/payments", "operator", open), "$.reason"))
                    .asString()
                    .contains("operator");
            assertThat(breaker.getState()).isEqualTo(CircuitState.OPEN);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"SERVLET", "REACTIVE"})
    void rolesWithoutSecurityLetNobodyForce(WebApplicationType type) {
        try (App app = new App(
                type, List.of(), App.EXPOSED, App.WRITABLE, "management.endpoint.circuitbreakers.roles[0]=ON_CALL")) {
            CircuitBreaker breaker = app.breaker("payments");
            assertThat(app.post(App.ENDPOINT + "/payments", "{'state': 'open'}").statusCode())
                    .isEqualTo(403);
            assertThat(breaker.getState()).isEqualTo(CircuitState.CLOSED);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {BreakersEndpoint.ID, BreakersEndpoint.SECOND_ID})
    void theSecondIdKeepsTheRolesOfEither(String id) {
        var rights = new Rights(
                BreakersEndpoint.SECOND_ID,
                new MockEnvironment().withProperty("management.endpoint." + id + ".roles", "ON_CALL"),
                (endpoint, usual) -> Access.UNRESTRICTED);
        assertThat(rights.isWritable()).isTrue();
        assertThat(rights.mayForce(SecurityContext.NONE)).isFalse();
    }

    static class OwnAccess {
        @Bean
        EndpointAccessResolver allowsAll() {
            return (endpoint, usual) -> Access.UNRESTRICTED;
        }
    }

    @Test
    void theApplicationsOwnRuleOfAccessHolds() {
        try (App app = new App(WebApplicationType.SERVLET, List.of(OwnAccess.class), App.EXPOSED)) {
            app.breaker("payments");
            assertThat(json(app.get(App.ENDPOINT), "$.mayForce")).isEqualTo(true);
            assertThat(json(app.post(App.ENDPOINT + "/payments", "{'state': 'open'}"), "$.state"))
                    .isEqualTo("OPEN");
        }
    }

    private static HttpResponse<String> get(String url, String user) {
        return App.send(HttpRequest.newBuilder(URI.create(url)), "Authorization", basic(user));
    }

    private static HttpResponse<String> post(String url, String user, String body) {
        return App.send(
                HttpRequest.newBuilder(URI.create(url)).POST(HttpRequest.BodyPublishers.ofString(body)),
                "Authorization",
                basic(user),
                "Content-Type",
                "application/json");
    }

    private static String basic(String user) {
        return "Basic " + java.util.Base64.getEncoder().encodeToString((user + ":pw").getBytes(UTF_8));
    }
}
