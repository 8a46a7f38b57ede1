package dev.circuitbreaker.spring.recipes;

import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.spring.CircuitProtected;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.retry.annotation.Backoff;
import org.springframework.retry.annotation.EnableRetry;
import org.springframework.retry.annotation.Retryable;

class SpringRetryTest extends Retries {
    private final ApplicationContextRunner inside = strict.withUserConfiguration(Enabled.class);

    @EnableRetry
    static class Enabled {}

    static class Recipe {
        @Autowired
        Gateway gateway;

        @CircuitProtected(name = "payment-gateway", fallbackMethod = "defer")
        @Retryable(maxAttempts = 3, backoff = @Backoff(delay = 10))
        public String charge(String order) {
            return gateway.charge(order);
        }

        String defer(String order, Exception cause) {
            return "deferred";
        }
    }

    @Test
    void triesHappenARefusalIsNotRetriedAndTheFallbackAnswersLast() {
        inside.withBean(Recipe.class).run(context -> {
            assertThat(tries(6, () -> context.getBean(Recipe.class).charge("o-1")))
                    .containsExactly(3, 3, 3, 3, 3, 0);
            assertThat(breaker(context, "payment-gateway").snapshot().rejected())
                    .isOne();
        });
    }
}
