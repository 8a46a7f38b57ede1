package dev.circuitbreaker.spring.actuate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.springframework.security.config.Customizer.withDefaults;

import com.sun.net.httpserver.HttpServer;
import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.spring.testing.App;
import dev.circuitbreaker.testsupport.Browser;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.openqa.selenium.Keys;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.annotation.Bean;
import org.springframework.http.HttpMethod;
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
import org.springframework.security.web.csrf.CookieCsrfTokenRepository;
import org.springframework.security.web.csrf.CsrfTokenRequestAttributeHandler;
import org.springframework.security.web.server.SecurityWebFilterChain;

class SecuredDashboardTest {
    private static final String ODD = "<img src=x onerror=alert(1)>\"'é";

    private static UserDetails[] users() {
        return new UserDetails[] {
            User.withUsername("ada").password("{noop}pw").roles("ON_CALL").build(),
            User.withUsername("bob").password("{noop}pw").build()
        };
    }

    @EnableWebSecurity
    static class Users {
        @Bean
        UserDetailsService known() {
            return new InMemoryUserDetailsManager(users());
        }
    }

    /** The manual's example. */
    static class Mvc {
        @Bean
        SecurityFilterChain security(HttpSecurity http) throws Exception {
            return http.authorizeHttpRequests(
                            requests -> requests.requestMatchers(HttpMethod.POST, "/actuator/circuitbreakers/*")
                                    .hasRole("ON_CALL")
                                    .anyRequest()
                                    .authenticated())
                    .formLogin(withDefaults())
                    .httpBasic(withDefaults())
                    .build();
        }
    }

    static class SinglePage {
        @Bean
        SecurityFilterChain security(HttpSecurity http) throws Exception {
            return new Mvc()
                    .security(http.csrf(csrf -> csrf.csrfTokenRepository(CookieCsrfTokenRepository.withHttpOnlyFalse())
                            .csrfTokenRequestHandler(new CsrfTokenRequestAttributeHandler())));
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
                    .formLogin(withDefaults())
                    .build();
        }
    }

    private static void signIn(Browser browser, String base, String user) {
        browser.open(base + "/login");
        browser.find("#username").sendKeys(user);
        browser.find("#password").sendKeys("pw", Keys.ENTER);
        await().until(() -> !browser.url().endsWith("/login"));
    }

    /** By keyboard alone. */
    private static void hold(Browser browser, String page) {
        browser.open(page);
        browser.find("article button[data-state=open]").sendKeys(Keys.ENTER);
        browser.type(Keys.TAB + "<script>why</script>" + Keys.ENTER);
    }

    @Test
    void anyoneSignedInReadsAndOneRoleForces() {
        try (Browser browser = new Browser();
                App app = new App(
                        WebApplicationType.SERVLET,
                        List.of(Users.class, Mvc.class),
                        App.EXPOSED,
                        App.WRITABLE,
                        "test.with=security",
                        "server.servlet.context-path=/shop")) {
            CircuitBreaker breaker = app.breaker(ODD);
            assertThat(app.get("/shop" + App.ENDPOINT, "Accept", "application/json")
                            .statusCode())
                    .isEqualTo(401);
            signIn(browser, app.url("/shop"), "bob");
            hold(browser, app.url("/shop" + App.ENDPOINT));
            browser.awaitText("#ask-error", "403");
            assertThat(breaker.getState()).isEqualTo(CircuitState.CLOSED);

            browser.signOut();
            signIn(browser, app.url("/shop"), "ada");
            hold(browser, app.url("/shop" + App.ENDPOINT));
            browser.awaitText(".reason", "by ada: <script>why</script>");
            browser.awaitText(".name", ODD);
            assertThat(browser.count("main img, main script")).isZero();
        }
    }

    @ParameterizedTest
    @CsvSource({"SERVLET,false", "SERVLET,true", "REACTIVE,false"})
    void worksWithCsrfOnAnotherPortAndBasePath(WebApplicationType type, boolean cookie) {
        List<Class<?>> security = type == WebApplicationType.REACTIVE
                ? List.of(Flux.class)
                : List.of(Users.class, cookie ? SinglePage.class : Mvc.class);
        try (Browser browser = new Browser();
                App app = new App(
                        type,
                        security,
                        App.EXPOSED,
                        App.WRITABLE,
                        "test.with=security",
                        "management.server.port=0",
                        "management.server.address=127.0.0.1",
                        "management.endpoints.web.base-path=/ops")) {
            app.breaker("shop");
            String base = "http://127.0.0.1:" + app.context.getEnvironment().getProperty("local.management.port");
            signIn(browser, base, "ada");
            hold(browser, base + "/ops/circuitbreakers");
            browser.awaitText(".reason", "by ada");
        }
    }

    @Test
    void worksReadOnlyBehindAProxysPrefixWith500Breakers() throws IOException {
        try (Browser browser = new Browser();
                App app = new App(WebApplicationType.REACTIVE, List.of(), App.EXPOSED)) {
            IntStream.range(0, 500).forEach(i -> app.breaker("service-" + i));
            app.breaker("service-499").forceOpen();
            HttpServer proxy = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
            proxy.createContext("/prefix/", exchange -> {
                HttpResponse<String> answer = app.get(
                        exchange.getRequestURI().getRawPath().substring("/prefix".length()),
                        "Accept",
                        exchange.getRequestHeaders().getFirst("Accept"));
                exchange.getResponseHeaders()
                        .add(
                                "Content-Type",
                                answer.headers().firstValue("Content-Type").orElseThrow());
                exchange.sendResponseHeaders(answer.statusCode(), 0);
                exchange.getResponseBody().write(answer.body().getBytes(StandardCharsets.UTF_8));
                exchange.close();
            });
            proxy.start();
            try {
                browser.open("http://127.0.0.1:" + proxy.getAddress().getPort() + "/prefix" + App.ENDPOINT);
                browser.awaitText("article .name", "service-499");
                browser.awaitText("#read-only", App.WRITABLE);
                assertThat(browser.count("main button:enabled")).isZero();
                browser.screenshot("read-only");
                browser.find("#filter").sendKeys("service-377");
                browser.awaitText("article .name", "service-377");
                assertThat(browser.count("article")).isEqualTo(1);
            } finally {
                proxy.stop(0);
            }
        }
    }
}
