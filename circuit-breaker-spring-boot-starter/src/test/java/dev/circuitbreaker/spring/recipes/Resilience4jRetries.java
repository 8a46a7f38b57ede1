package dev.circuitbreaker.spring.recipes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.circuitbreaker.spring.CircuitProtected;
import io.github.resilience4j.retry.annotation.Retry;
import io.github.resilience4j.timelimiter.annotation.TimeLimiter;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.context.annotation.ImportCandidates;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.util.ClassUtils;

/** {@link Resilience4jRetryTest} runs each public method, with Resilience4j on the class path. */
public class Resilience4jRetries extends Retries {
    private static final String ORDER = "circuit-breaker.order=inside-retry";

    private static final String AS_NUMBER = "circuit-breaker.order=2147483643";

    private static final String IGNORE =
            "resilience4j.retry.instances.payment-gateway.ignore-exceptions=dev.circuitbreaker.core.CircuitBreakerException";

    private final ApplicationContextRunner both = strict.withConfiguration(
                    AutoConfigurations.of(ImportCandidates.load(AutoConfiguration.class, null).getCandidates().stream()
                            .filter(name ->
                                    name.matches("io.github.resilience4j.*\\.(Retry|TimeLimiter)AutoConfiguration"))
                            .map(name -> ClassUtils.resolveClassName(name, null))
                            .toArray(Class<?>[]::new)))
            .withPropertyValues(
                    "resilience4j.retry.instances.payment-gateway.wait-duration=1ms",
                    "resilience4j.timelimiter.instances.slow.timeout-duration=10ms");

    static class Recipe {
        @Autowired
        Gateway gateway;

        @Retry(name = "payment-gateway", fallbackMethod = "defer")
        @CircuitProtected("payment-gateway")
        public String charge(String order) {
            return gateway.charge(order);
        }

        String defer(String order, Exception cause) {
            return "deferred";
        }
    }

    static class Limited {
        @TimeLimiter(name = "slow")
        @CircuitProtected("slow")
        public CompletableFuture<String> call() {
            return new CompletableFuture<>();
        }
    }

    public void triesHappenARefusalIsNotRetriedAndTheFallbackAnswersLast() {
        checkTheRecipe(ORDER);
    }

    public void itsNumberDoesTheSame() {
        checkTheRecipe(AS_NUMBER);
    }

    private void checkTheRecipe(String order) {
        both.withPropertyValues(order, IGNORE).withBean(Recipe.class).run(context -> {
            assertThat(tries(3, () -> context.getBean(Recipe.class).charge("o-1")))
                    .containsExactly(3, 2, 0);
            assertThat(breaker(context, "payment-gateway").snapshot().rejected())
                    .isEqualTo(2);
        });
    }

    public void theSameOrderCountsATimeLimitersTimeouts() {
        both.withPropertyValues(ORDER).withBean(Limited.class).run(context -> {
            assertThatThrownBy(context.getBean(Limited.class).call()::join).hasCauseInstanceOf(TimeoutException.class);
            assertThat(counts(breaker(context, "slow"))).containsExactly(0L, 1L, 0L);
        });
    }
}
