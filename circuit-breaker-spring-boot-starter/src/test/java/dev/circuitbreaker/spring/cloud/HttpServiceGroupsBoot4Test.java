package dev.circuitbreaker.spring.cloud;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.spring.testing.App;
import dev.circuitbreaker.spring.testing.Backend;
import dev.circuitbreaker.spring.testing.Contexts;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.cloud.client.circuitbreaker.NoFallbackAvailableException;
import org.springframework.cloud.client.circuitbreaker.httpservice.HttpServiceFallback;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.client.HttpClientErrorException;
import org.springframework.web.reactive.function.client.WebClientResponseException;
import org.springframework.web.service.annotation.GetExchange;
import org.springframework.web.service.registry.HttpServiceGroup.ClientType;
import org.springframework.web.service.registry.ImportHttpServices;
import reactor.core.publisher.Mono;

class HttpServiceGroupsBoot4Test extends Contexts {
    @AutoClose
    private final Backend backend = new Backend();

    public interface Prices {
        @GetExchange("/{status}")
        String get(@PathVariable("status") int status);
    }

    public interface Stock {
        @GetExchange("/{status}")
        Mono<String> get(@PathVariable("status") int status);
    }

    @ImportHttpServices(group = "prices", types = Prices.class)
    @ImportHttpServices(group = "stock", types = Stock.class, clientType = ClientType.WEB_CLIENT)
    static class Clients {}

    public static class SparePrices {
        public String get(int status) {
            return "spare " + status;
        }
    }

    @HttpServiceFallback(value = SparePrices.class, group = "prices")
    static class WithFallback {}

    private App app(List<Class<?>> beans, String... more) {
        List<String> properties = new ArrayList<>(List.of(
                "test.with=springframework.cloud",
                "spring.http.serviceclient.prices.base-url=http://" + backend.host(),
                "spring.http.serviceclient.stock.base-url=http://" + backend.host()));
        properties.addAll(List.of(more));
        return new App(WebApplicationType.NONE, beans, properties.toArray(String[]::new));
    }

    private static void assertPricesUnwrapped(App app) {
        assertThatThrownBy(() -> app.bean(Prices.class).get(404)).isInstanceOf(HttpClientErrorException.NotFound.class);
    }

    private static void assertStockUnwrapped(App app) {
        assertThatThrownBy(() -> app.bean(Stock.class).get(404).block())
                .isInstanceOf(WebClientResponseException.NotFound.class);
    }

    @Test
    void addingTheStarterChangesNoGroup() {
        try (App app = app(List.of(Clients.class))) {
            assertPricesUnwrapped(app);
            assertStockUnwrapped(app);
            assertThat(app.bean(CircuitBreakerRegistry.class).getStates()).isEmpty();
        }
    }

    @Test
    void aServicesSettingsReachItsWebClientGroupAlone() {
        try (App app = app(List.of(Clients.class), "circuit-breaker.services.stock.failure-threshold=1")) {
            Stock stock = app.bean(Stock.class);
            assertThatThrownBy(() -> stock.get(500).block()).isInstanceOf(NoFallbackAvailableException.class);
            assertThatThrownBy(() -> stock.get(200).block()).hasRootCauseInstanceOf(CircuitBreakerException.class);
            assertThat(counts(app.breaker("stock"))).containsExactly(0L, 1L, 0L);
            assertPricesUnwrapped(app);
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "spring.cloud.circuitbreaker.http-services.enabled=true",
                "circuit-breaker.services.prices.failure-threshold=2"
            })
    void aPropertyOptsIn(String property) {
        try (App app = app(List.of(Clients.class), property)) {
            assertThatThrownBy(() -> app.bean(Prices.class).get(500)).isInstanceOf(NoFallbackAvailableException.class);
            assertThat(counts(app.breaker("prices"))).containsExactly(0L, 1L, 0L);
            assertStockUnwrapped(app);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aFallbackOptsInAndAnswersEvenWithBreakersOff(boolean enabled) {
        try (App app = app(List.of(Clients.class, WithFallback.class), "circuit-breaker.enabled=" + enabled)) {
            assertThat(app.bean(Prices.class).get(500)).isEqualTo("spare 500");
            assertThat(counts(app.breaker("prices"))).containsExactly(0L, enabled ? 1L : 0L, 0L);
            assertStockUnwrapped(app);
        }
    }

    @Test
    void theSwitchUnwrapsGroupsThatOptedIn() {
        try (App app = app(
                List.of(Clients.class),
                "circuit-breaker.enabled=false",
                "spring.cloud.circuitbreaker.http-services.enabled=true",
                "circuit-breaker.services.stock.failure-threshold=1")) {
            assertPricesUnwrapped(app);
            assertStockUnwrapped(app);
        }
    }
}
