package dev.circuitbreaker.spring.recipes;

import static dev.circuitbreaker.spring.recipes.Recipes.pass;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.spring.CircuitProtected;
import dev.circuitbreaker.spring.testing.App;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.WebApplicationType;
import org.springframework.cache.Cache;
import org.springframework.cache.concurrent.ConcurrentMapCache;
import org.springframework.context.annotation.Bean;
import org.springframework.web.client.HttpClientErrorException;
import org.springframework.web.client.HttpServerErrorException;
import org.springframework.web.client.RestClient;

class LastGoodAnswerTest {
    static class Prices {
        @Autowired
        RestClient http;

        private final Cache known = new ConcurrentMapCache("prices");

        @CircuitProtected(name = "prices", fallbackMethod = "lastGood")
        public String price(String item) {
            String price = http.get().uri("/prices/{item}", item).retrieve().body(String.class);
            known.put(item, price);
            return price;
        }

        String lastGood(String item, RuntimeException e) {
            return Optional.ofNullable(known.get(item, String.class)).orElseThrow(() -> e);
        }
    }

    static class Service {
        @Bean
        Provider provider() {
            return new Provider("1.00");
        }

        @Bean
        RestClient http(Provider provider) {
            return provider.client();
        }
    }

    @Test
    void theLatestPriceAnswersFailuresAndRefusals() throws IOException {
        try (App app =
                Recipes.start("Serve the last good answer", WebApplicationType.NONE, Service.class, Prices.class)) {
            Prices prices = app.bean(Prices.class);
            Provider provider = app.bean(Provider.class);
            assertThat(prices.price("tea")).isEqualTo("1.00");
            provider.answer(200, "2.00");
            assertThat(prices.price("tea")).isEqualTo("2.00");

            provider.answer(404, "no such item");
            assertThatThrownBy(() -> prices.price("tea")).isInstanceOf(HttpClientErrorException.NotFound.class);

            provider.answer(500, "down");
            assertThatThrownBy(() -> prices.price("jam")).isInstanceOf(HttpServerErrorException.class);
            for (int i = 0; i < 100; i++) {
                assertThat(prices.price("tea")).isEqualTo("2.00");
            }
            assertThat(provider.requests).hasValueLessThan(80);
            app.breaker("prices").holdOpen(Duration.ofSeconds(1), "so that the next call is no probe");
            assertThatThrownBy(() -> prices.price("jam")).isInstanceOf(CircuitBreakerException.class);

            provider.answer(200, "3.00");
            pass(app, Duration.ofMinutes(2));
            assertThat(prices.price("tea")).isEqualTo("3.00");
        }
    }
}
