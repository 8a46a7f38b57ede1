package dev.circuitbreaker.spring.testing;

import dev.circuitbreaker.core.Ticker;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;

/** A clock that tests move. */
public final class FakeTicker implements Ticker {
    private final AtomicLong nanos = new AtomicLong(-5);

    @Override
    public long nanos() {
        return nanos.get();
    }

    public void advance(Duration duration) {
        nanos.addAndGet(duration.toNanos());
    }
}
