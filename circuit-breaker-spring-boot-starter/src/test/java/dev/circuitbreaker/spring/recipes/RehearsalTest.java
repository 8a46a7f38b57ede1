package dev.circuitbreaker.spring.recipes;

import static dev.circuitbreaker.spring.recipes.Recipes.pass;
import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.spring.CircuitProtected;
import dev.circuitbreaker.spring.testing.App;
import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.annotation.Bean;
import org.springframework.web.client.RestClient;

class RehearsalTest {
    private static final String RECIPE = "Rehearse an outage in staging";

    static class Checkout {
        @Autowired
        RestClient gateway;

        @CircuitProtected(name = "payment-gateway", fallbackMethod = "defer")
        public String charge() {
            return gateway.post().retrieve().body(String.class);
        }

        String defer() {
            return "deferred";
        }
    }

    static class Service {
        @Bean
        Provider provider() {
            return new Provider("charged");
        }

        @Bean
        RestClient gateway(Provider provider) {
            return provider.client();
        }
    }

    @Test
    void theCommandStopsCallsAndEndsByItself() throws IOException {
        String curl = Recipes.block(RECIPE, "sh");
        String command = curl.substring(curl.indexOf('{'), curl.indexOf('}') + 1);
        try (App app = Recipes.start(RECIPE, WebApplicationType.SERVLET, Service.class, Checkout.class)) {
            Checkout checkout = app.bean(Checkout.class);
            String breaker = App.ENDPOINT + "/payment-gateway";
            assertThat(curl).contains(breaker);

            assertThat(app.post(breaker, command).statusCode()).isEqualTo(200);
            assertThat(checkout.charge()).isEqualTo("deferred");
            pass(app, Duration.ofMinutes(9));
            assertThat(checkout.charge()).isEqualTo("deferred");
            assertThat(app.bean(Provider.class).requests).hasValue(0);
            assertThat(App.json(app.get(breaker), "$.calls.rejected")).isEqualTo(2);

            pass(app, Duration.ofMinutes(1));
            for (int i = 0; i < 3; i++) {
                assertThat(checkout.charge()).isEqualTo("charged");
            }
            assertThat(app.breaker("payment-gateway").getState()).isEqualTo(CircuitState.CLOSED);
        }
    }
}
