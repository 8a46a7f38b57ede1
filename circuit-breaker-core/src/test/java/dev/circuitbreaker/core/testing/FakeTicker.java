package dev.circuitbreaker.core.testing;

import dev.circuitbreaker.core.Ticker;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;

/** Starts just short of overflow, so that every test shows that only differences of readings are used. */
public final class FakeTicker implements Ticker {
    private final AtomicLong nanos = new AtomicLong(Long.MAX_VALUE - 1_000_000_007L);

    @Override
    public long nanos() {
        return nanos.get();
    }

    public void advance(Duration duration) {
        nanos.addAndGet(duration.toNanos());
    }

    public void millis(long millis) {
        advance(Duration.ofMillis(millis));
    }

    public void seconds(long seconds) {
        advance(Duration.ofSeconds(seconds));
    }
}
