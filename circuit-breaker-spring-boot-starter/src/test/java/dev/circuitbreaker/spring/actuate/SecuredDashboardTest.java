package dev.circuitbreaker.spring.actuate;

import static dev.circuitbreaker.testsupport.Browser.patiently;
import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.security.config.Customizer.withDefaults;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.spring.testing.App;
import dev.circuitbreaker.spring.testing.EndpointRequests;
import dev.circuitbreaker.testsupport.Browser;
import dev.circuitbreaker.testsupport.Nginx;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpRequest;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.openqa.selenium.Keys;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.annotation.Bean;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMethod;
import org.springframework.http.MediaType;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.config.annotation.web.configuration.EnableWebSecurity;
import org.springframework.security.config.annotation.web.reactive.EnableWebFluxSecurity;
import org.springframework.security.config.web.server.ServerHttpSecurity;
import org.springframework.security.core.userdetails.MapReactiveUserDetailsService;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.core.userdetails.UserDetails;
import org.springframework.security.provisioning.InMemoryUserDetailsManager;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.csrf.CookieCsrfTokenRepository;
import org.springframework.security.web.csrf.CsrfTokenRequestAttributeHandler;
import org.springframework.security.web.server.SecurityWebFilterChain;
import org.springframework.security.web.server.csrf.CsrfWebFilter;
import org.springframework.security.web.server.util.matcher.AndServerWebExchangeMatcher;
import org.springframework.security.web.server.util.matcher.NegatedServerWebExchangeMatcher;
import org.springframework.security.web.server.util.matcher.ServerWebExchangeMatcher;
import org.springframework.security.web.server.util.matcher.ServerWebExchangeMatcher.MatchResult;
import org.springframework.security.web.util.matcher.RequestMatcher;

class SecuredDashboardTest extends BrowserTests {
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
        InMemoryUserDetailsManager known() {
            return new InMemoryUserDetailsManager(users());
        }
    }

    /** Limits POSTs by path, which the endpoint cannot know of. */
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
        submitLogin(browser, user);
    }

    private static void submitLogin(Browser browser, String user) {
        browser.find("#username").sendKeys(user);
        browser.find("#password").sendKeys("pw", Keys.ENTER);
        patiently().until(() -> !browser.url().endsWith("/login"));
    }

    /** By keyboard alone. */
    private static void hold(Browser browser, String page) {
        browser.open(page);
        browser.find("article button[data-state=open]").sendKeys(Keys.ENTER);
        browser.type(Keys.TAB + "<script>why</script>" + Keys.ENTER);
    }

    @InEachBrowser
    void aRuleOfTheApplicationsOwnRefusesAReader(Browser browser) {
        try (App app = new App(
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
            browser.awaitText("#ask-error", "Not done: HTTP 403");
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
    void worksWithCsrfOnAnotherPortAndBasePath(WebApplicationType type, boolean cookie) throws IOException {
        Browser browser = browsers().get(0);
        List<Class<?>> security = type == WebApplicationType.REACTIVE
                ? List.of(Flux.class)
                : List.of(Users.class, cookie ? SinglePage.class : Mvc.class);
        try (App app = new App(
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

            browser.signOut();
            browser.awaitText("#signed-out", "Sign in again");
        }
    }

    private static App withRoles(Class<?> security) {
        App app = new App(
                WebApplicationType.SERVLET,
                List.of(Users.class, security),
                App.EXPOSED,
                App.WRITABLE,
                "test.with=security",
                "management.endpoint.circuitbreakers.roles=ON_CALL");
        app.breaker("payments");
        return app;
    }

    private static void assertThatPollingHasStopped(Browser browser) {
        browser.awaitText("#signed-out", "Sign in again");
        browser.script("const real = fetch; window.fetches = 0; window.fetch = (...all) => (fetches++, real(...all))");
        patiently()
                .during(Duration.ofMillis(1500))
                .until(() -> browser.script("return fetches").equals(0L));
        assertThat(browser.text("#lost")).isEmpty();
        assertThat(browser.count("main button:enabled")).isZero();
    }

    @InEachBrowser
    void anEndedSessionSendsNothingAndLeadsToTheSignInAndBack(Browser browser) {
        try (App app = withRoles(Mvc.class)) {
            signIn(browser, app.url(""), "ada");
            browser.open(app.url(App.ENDPOINT));
            begin(browser, "payments", "open");
            browser.signOut();
            send(browser);
            browser.awaitText("#ask-error", "Not sent: your session seems to have ended");
            assertThatPollingHasStopped(browser);
            assertThat(app.breaker("payments").getState()).isEqualTo(CircuitState.CLOSED);
            browser.screenshot("signed-out");

            browser.find("#ask-sign-in").click();
            submitLogin(browser, "bob");
            browser.awaitText("#no-role", "lack the role");
            assertThat(browser.count("main button:disabled")).isEqualTo(2);
        }
    }

    static class Basic {
        @Bean
        SecurityFilterChain security(HttpSecurity http) throws Exception {
            return http.authorizeHttpRequests(requests -> requests.anyRequest().authenticated())
                    .httpBasic(withDefaults())
                    .build();
        }
    }

    @InEachBrowser
    void basicAuthenticationFollowsRolesAndEndsWithoutAPrompt(Browser browser) {
        try (App app = withRoles(Basic.class)) {
            InMemoryUserDetailsManager users = app.bean(InMemoryUserDetailsManager.class);
            browser.open(app.url(App.ENDPOINT).replace("//", "//bob:pw@"));
            browser.awaitText("#no-role", "lack the role");
            users.updateUser(User.withUsername("bob")
                    .password("{noop}pw")
                    .roles("ON_CALL")
                    .build());
            begin(browser, "payments", "open");
            send(browser);
            browser.awaitText(".reason", "by bob");

            users.deleteUser("bob");
            assertThatPollingHasStopped(browser);
        }
    }

    /** The rule in the manual. */
    static class JsonNeedsNoToken {
        @Bean
        SecurityFilterChain security(HttpSecurity http) throws Exception {
            var endpoint = (RequestMatcher)
                    EndpointRequests.onServlet().getMethod("to", String[].class).invoke(null, (Object)
                            new String[] {"circuitbreakers", "circuitprotected"});
            return http.authorizeHttpRequests(requests -> requests.requestMatchers(endpoint)
                            .authenticated()
                            .anyRequest()
                            .permitAll())
                    .csrf(csrf -> csrf.ignoringRequestMatchers(request -> endpoint.matches(request)
                            && String.valueOf(request.getContentType()).startsWith("application/json")))
                    .httpBasic(withDefaults())
                    .build();
        }
    }

    @Test
    void theManualsRuleServesScriptsAndInstancesWithNoSharedSessions(@TempDir Path folder) throws IOException {
        Browser browser = browsers().get(0);
        try (App a = withRoles(JsonNeedsNoToken.class);
                App b = withRoles(JsonNeedsNoToken.class);
                Nginx nginx =
                        new Nginx(folder, "location / { proxy_pass http://application; }", a.url(""), b.url(""))) {
            String ada = "Basic " + HttpHeaders.encodeBasicAuth("ada", "pw", null);
            // All that another site can make a browser send.
            var forged = HttpRequest.newBuilder(URI.create(a.url(App.ENDPOINT + "/payments?state=open")))
                    .header("Authorization", ada);
            assertThat(App.send(forged.POST(HttpRequest.BodyPublishers.noBody()))
                            .statusCode())
                    .isEqualTo(403);
            for (String type :
                    List.of("text/plain", "application/x-www-form-urlencoded", "text/plain; application/json")) {
                forged.POST(HttpRequest.BodyPublishers.ofString("{\"state\": \"open\"}"));
                assertThat(App.send(forged, "Content-Type", type).statusCode())
                        .as(type)
                        .isEqualTo(403);
            }
            assertThat(a.breaker("payments").snapshot().history()).isEmpty();
            assertThat(a.post(
                                    App.ENDPOINT + "/payments",
                                    "{'state': 'closed'}",
                                    "Authorization",
                                    ada,
                                    "Content-Type",
                                    "application/json; charset=utf-8")
                            .statusCode())
                    .isEqualTo(200);

            browser.open(nginx.url(App.ENDPOINT).replace("//", "//ada:pw@"));
            browser.awaitText("#instances", "More than one instance");
            for (int i = 0; i < 4; i++) {
                begin(browser, "payments", i % 2 == 0 ? "open" : "closed");
                send(browser);
                browser.awaitText("#notice", i % 2 == 0 ? "was held open" : "was closed");
            }
        }
    }

    /** The manual's rule for WebFlux. */
    @EnableWebFluxSecurity
    static class JsonNeedsNoTokenOnWebFlux {
        @Bean
        MapReactiveUserDetailsService known() {
            return new MapReactiveUserDetailsService(users());
        }

        @Bean
        SecurityWebFilterChain security(ServerHttpSecurity http) throws Exception {
            var endpoint = (ServerWebExchangeMatcher)
                    EndpointRequests.onWebFlux().getMethod("to", String[].class).invoke(null, (Object)
                            new String[] {"circuitbreakers", "circuitprotected"});
            ServerWebExchangeMatcher json = exchange -> MediaType.APPLICATION_JSON.equalsTypeAndSubtype(
                            exchange.getRequest().getHeaders().getContentType())
                    ? endpoint.matches(exchange)
                    : MatchResult.notMatch();
            return http.authorizeExchange(exchanges -> exchanges
                            .matchers(endpoint)
                            .authenticated()
                            .anyExchange()
                            .permitAll())
                    .csrf(csrf -> csrf.requireCsrfProtectionMatcher(new AndServerWebExchangeMatcher(
                            CsrfWebFilter.DEFAULT_CSRF_MATCHER, new NegatedServerWebExchangeMatcher(json))))
                    .httpBasic(withDefaults())
                    .build();
        }
    }

    @Test
    void theManualsRuleForWebFluxServesScriptsAndNoOtherSite() {
        try (App app = new App(
                WebApplicationType.REACTIVE,
                List.of(JsonNeedsNoTokenOnWebFlux.class),
                App.EXPOSED,
                App.WRITABLE,
                "test.with=security",
                "management.endpoint.circuitbreakers.roles=ON_CALL")) {
            app.breaker("payments");
            String ada = "Basic " + HttpHeaders.encodeBasicAuth("ada", "pw", null);
            assertThat(app.post(App.ENDPOINT + "/payments", "{'state': 'open'}").statusCode())
                    .isEqualTo(401);
            assertThat(Stream.of("text/plain", "application/json; charset=utf-8")
                            .map(type -> app.post(
                                            App.ENDPOINT + "/payments",
                                            "{'state': 'open'}",
                                            "Authorization",
                                            ada,
                                            "Content-Type",
                                            type)
                                    .statusCode()))
                    .containsExactly(403, 200);
        }
    }

    @Test
    void aTokenThatAnotherInstanceRefusesIsNamedAsTheCause(@TempDir Path folder) throws IOException {
        Browser browser = browsers().get(0);
        try (App a = withRoles(Basic.class);
                App b = withRoles(Basic.class);
                Nginx nginx = new Nginx(
                        folder,
                        "location / { if ($request_method = POST) { proxy_pass %s; } proxy_pass http://application; }"
                                .formatted(b.url("")),
                        a.url(""))) {
            browser.open(nginx.url(App.ENDPOINT).replace("//", "//ada:pw@"));
            begin(browser, "payments", "open");
            send(browser);
            browser.awaitText("#ask-error", "CSRF check");
        }
    }

    /** A proxy that does the signing in may answer with its own page, or refuse, in place of a redirect. */
    @ParameterizedTest
    @ValueSource(strings = {"return 200 '<h1>Sign in</h1>'", "return 403", "return 302 /sign-in"})
    void aProxysSessionEndsToo(String withoutSession, @TempDir Path folder) throws IOException {
        Browser browser = browsers().get(0);
        String directives = """
                location = /sign-in { add_header Set-Cookie session=1; return 302 %s; }
                location / { if ($cookie_session = '') { %s; } proxy_pass http://application; }
                """.formatted(App.ENDPOINT, withoutSession);
        try (App app = new App(WebApplicationType.REACTIVE, List.of(), App.EXPOSED);
                Nginx nginx = new Nginx(folder, directives, app.url(""))) {
            browser.open(nginx.url("/sign-in"));
            browser.awaitText("#summary", "No breakers yet");
            browser.signOut();
            browser.awaitText("#signed-out", "Sign in again");
            assertThat(browser.text("#summary")).isEqualTo("State unknown");
        }
    }
}
