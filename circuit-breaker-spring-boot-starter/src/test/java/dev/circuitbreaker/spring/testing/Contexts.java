package dev.circuitbreaker.spring.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.core.CircuitBreakerSnapshot;
import dev.circuitbreaker.core.Ticker;
import dev.circuitbreaker.spring.autoconfigure.CircuitProtectionAutoConfiguration;
import dev.circuitbreaker.spring.setup.SetupException;
import java.io.IOException;
import java.util.List;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;

/** A context with the starter and a fake clock, and short ways to look into it. */
public abstract class Contexts {
    protected final FakeTicker clock = new FakeTicker();
    protected final ApplicationContextRunner runner = new ApplicationContextRunner()
            .withConfiguration(
                    AutoConfigurations.of(AopAutoConfiguration.class, CircuitProtectionAutoConfiguration.class))
            .withBean(Ticker.class, () -> clock);

    protected static CircuitBreakerRegistry registry(ApplicationContext context) {
        return context.getBean(CircuitBreakerRegistry.class);
    }

    protected static CircuitBreaker breaker(ApplicationContext context, String name) {
        return registry(context).find(name).orElseThrow();
    }

    /** Returns the successes, failures and ignored calls. */
    protected static List<Long> counts(CircuitBreaker breaker) {
        CircuitBreakerSnapshot seen = breaker.snapshot();
        return List.of(seen.successes(), seen.failures(), seen.ignored());
    }

    /** Opens a breaker with failures and waits until it probes. */
    protected CircuitBreaker halfOpen(CircuitBreaker breaker) {
        while (breaker.canExecute()) {
            breaker.tryAcquire().failure(new IOException());
        }
        clock.advance(breaker.snapshot().retryAfter().orElseThrow());
        return breaker;
    }

    protected static void assertStops(ApplicationContextRunner runner, String... words) {
        runner.run(context -> {
            assertThat(context).hasFailed();
            Throwable cause = context.getStartupFailure();
            while (cause.getCause() != null && !(cause instanceof SetupException)) {
                cause = cause.getCause();
            }
            assertThat(cause).isInstanceOf(SetupException.class).hasMessageContainingAll(words);
        });
    }
}
