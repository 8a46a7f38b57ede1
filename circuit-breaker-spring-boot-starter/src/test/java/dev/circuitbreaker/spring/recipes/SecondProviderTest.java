package dev.circuitbreaker.spring.recipes;

import static dev.circuitbreaker.spring.recipes.Recipes.meanwhile;
import static dev.circuitbreaker.spring.recipes.Recipes.pass;
import static dev.circuitbreaker.spring.recipes.Recipes.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.spring.CircuitProtected;
import dev.circuitbreaker.spring.testing.App;
import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.springframework.boot.WebApplicationType;
import org.springframework.web.client.HttpServerErrorException;
import org.springframework.web.client.RestClient;

class SecondProviderTest {
    static class Rates implements AutoCloseable {
        private final Provider one = new Provider("from the first");
        private final Provider two = new Provider("from the second");
        private final RestClient first = one.client();
        private final RestClient second = two.client();

        @CircuitProtected(name = "first-rates", fallbackMethod = "fromSecond")
        public String rate(String currency) {
            return first.get().uri("/rates/{currency}", currency).retrieve().body(String.class);
        }

        @CircuitProtected("second-rates")
        public String fromSecond(String currency, Exception e) {
            return second.get().uri("/latest/{currency}", currency).retrieve().body(String.class);
        }

        Provider one() {
            return one;
        }

        Provider two() {
            return two;
        }

        @Override
        public void close() {
            one.close();
            two.close();
        }
    }

    @Test
    void theSecondAnswersUntilTheFirstIsBackAndHasItsOwnBreaker() throws IOException {
        try (App app = Recipes.start("Fall back to a second provider", WebApplicationType.NONE, Rates.class)) {
            Rates rates = app.bean(Rates.class);
            assertThat(rates.rate("EUR")).isEqualTo("from the first");
            assertThat(rates.two().requests).hasValue(0);

            rates.one().hang();
            var hung = meanwhile(() -> rates.rate("EUR"));
            until(() -> rates.one().requests.get() == 2);
            pass(app, Duration.ofSeconds(2));
            assertThat(hung.join()).isEqualTo("from the second");

            rates.one().answer(500, "down");
            for (int i = 0; i < 10; i++) {
                assertThat(rates.rate("EUR")).isEqualTo("from the second");
            }
            assertThat(rates.one().requests).hasValue(6); // one success, then five failures

            rates.two().answer(500, "down");
            for (int i = 0; i < 5; i++) {
                assertThatThrownBy(() -> rates.rate("EUR")).isInstanceOf(HttpServerErrorException.class);
            }
            assertThatThrownBy(() -> rates.rate("EUR"))
                    .isInstanceOf(CircuitBreakerException.class)
                    .hasMessageContaining("second-rates");

            rates.one().answer(200, "from the first");
            pass(app, Duration.ofSeconds(30));
            assertThat(rates.rate("EUR")).isEqualTo("from the first");
        }
    }
}
