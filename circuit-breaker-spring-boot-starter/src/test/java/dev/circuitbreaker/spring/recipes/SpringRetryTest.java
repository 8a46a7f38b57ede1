package dev.circuitbreaker.spring.recipes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.spring.CircuitProtected;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.retry.annotation.Backoff;
import org.springframework.retry.annotation.EnableRetry;
import org.springframework.retry.annotation.Recover;
import org.springframework.retry.annotation.Retryable;

class SpringRetryTest extends Retries {
    private final ApplicationContextRunner inside = strict.withUserConfiguration(Enabled.class);
    private final ApplicationContextRunner outside = inside.withPropertyValues("circuit-breaker.order=2147483647");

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

    static class Bare {
        @CircuitProtected("a")
        @Retryable
        public void call() {}
    }

    static class Recovering extends Bare {
        @Recover
        public void recover(Exception cause) {}
    }

    static class Careful {
        @CircuitProtected("a")
        @Retryable(noRetryFor = CircuitBreakerException.class)
        public void excluded() {}

        @CircuitProtected("a")
        @Retryable(retryFor = IOException.class)
        public void narrow() {}

        @CircuitProtected(name = "a", fallbackMethod = "refused")
        @Retryable
        public void answered() {}

        void refused() {}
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

    @Test
    void annotationsThatDefeatEachOtherAreReported() {
        assertStops(outside.withBean(Recipe.class), "Recipe.charge", "never retried", "circuit-breaker.order");
        assertStops(outside.withBean(Bare.class), "retries its refusals", "noRetryFor = CircuitBreakerException.class");
        assertStops(inside.withBean(Recovering.class), "@Recover", "fallbackMethod");
    }

    @Test
    void thoseThatAgreeAreNot() {
        outside.withBean(Careful.class).run(context -> assertThat(context).hasNotFailed());
        inside.withBean(Bare.class).run(context -> assertThat(context).hasNotFailed());
    }

    @Test
    void aLazyBeanIsCheckedWhenItIsMade() {
        outside.withBean(Bare.class, Bare::new, bean -> bean.setLazyInit(true))
                .run(context -> assertThatThrownBy(() -> context.getBean(Bare.class))
                        .hasStackTraceContaining("retries its refusals"));
    }
}
