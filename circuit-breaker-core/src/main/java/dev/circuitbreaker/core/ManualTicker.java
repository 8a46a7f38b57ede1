package dev.circuitbreaker.core;

import dev.circuitbreaker.core.engine.ManualScheduler;
import dev.circuitbreaker.core.util.Checks;
import dev.circuitbreaker.core.util.Nanos;
import java.time.Duration;

/**
 * A {@link Ticker} for tests, which moves only when it is told to. It drives call timeouts too, so a breaker that has it
 * starts no thread. Its waits are not shortened at random, so a test gives the same result each time.
 *
 * <pre>{@code
 * ManualTicker ticker = new ManualTicker();
 * CircuitBreaker breaker = CircuitBreaker.of("payments", CircuitBreakerConfig.defaults(), ticker);
 * // Five failures open it, and then:
 * ticker.advance(Duration.ofSeconds(30)); // half-open
 * }</pre>
 */
public final class ManualTicker implements Ticker {
    final ManualScheduler scheduler = new ManualScheduler();

    /** Creates a ticker that stands at zero. */
    public ManualTicker() {}

    /**
     * Moves time forward, from any thread. Calls whose timeout falls due are ended, in order, before this returns.
     *
     * @param duration zero or more
     * @throws IllegalArgumentException if the duration is negative
     */
    public void advance(Duration duration) {
        Checks.require(!duration.isNegative(), "duration", "zero or more", duration);
        scheduler.advance(Nanos.of(duration));
    }

    @Override
    public long nanos() {
        return scheduler.now();
    }
}
