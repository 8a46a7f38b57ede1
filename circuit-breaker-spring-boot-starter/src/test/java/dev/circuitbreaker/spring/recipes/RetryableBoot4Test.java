package dev.circuitbreaker.spring.recipes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.spring.CircuitProtected;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.resilience.annotation.EnableResilientMethods;
import org.springframework.resilience.annotation.Retryable;

class RetryableBoot4Test extends Retries {
    private final ApplicationContextRunner retrying = strict.withUserConfiguration(Enabled.class);

    @EnableResilientMethods
    static class Enabled {}

    static class Checkout {
        @Autowired
        Charges charges;

        @CircuitProtected(name = "payment-gateway", fallbackMethod = "defer")
        public String charge(String order) {
            return charges.charge(order);
        }

        String defer(String order, Exception cause) {
            return "deferred";
        }
    }

    static class Charges {
        @Autowired
        Gateway gateway;

        @Retryable(maxRetries = 2, delay = 10)
        public String charge(String order) {
            return gateway.charge(order);
        }
    }

    static class Cured {
        @Autowired
        Gateway gateway;

        @CircuitProtected("a")
        @Retryable(excludes = CircuitBreakerException.class, maxRetries = 9, delay = 1)
        public String call() {
            return gateway.charge("o-1");
        }
    }

    @Test
    void triesHappenARefusalIsNotRetriedAndTheFallbackAnswersLast() {
        retrying.withBean(Checkout.class).withBean(Charges.class).run(context -> {
            assertThat(tries(6, () -> context.getBean(Checkout.class).charge("o-1")))
                    .containsExactly(3, 3, 3, 3, 3, 0);
            assertThat(breaker(context, "payment-gateway").snapshot().rejected())
                    .isOne();
        });
    }

    @Test
    void onOneMethodEachTryCountsAndARefusalEndsThem() {
        retrying.withBean(Cured.class).run(context -> {
            assertThatThrownBy(context.getBean(Cured.class)::call).isInstanceOf(CircuitBreakerException.class);
            assertThat(gateway.calls).isEqualTo(5);
            assertThat(breaker(context, "a").snapshot().rejected()).isOne();
        });
    }
}
