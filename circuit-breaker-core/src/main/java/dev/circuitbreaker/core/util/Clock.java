package dev.circuitbreaker.core.util;

import dev.circuitbreaker.core.Ticker;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;

/**
 * A {@link Ticker} that starts at zero, so that readings can be compared directly and a deadline can be "never". Reading
 * it costs ten times as much as the rest of a healthy call, so code passes on a reading, or {@link #UNREAD}.
 */
public final class Clock {
    /** Stands for a reading that nobody has needed yet. */
    public static final long UNREAD = -1;

    public static final long NEVER = Long.MAX_VALUE;

    private final Ticker ticker;
    private final long origin;

    private final boolean repeatable;

    public Clock(Ticker ticker) {
        this(ticker, false);
    }

    public Clock(Ticker ticker, boolean repeatable) {
        this.repeatable = repeatable;
        this.ticker = ticker;
        this.origin = ticker.nanos();
    }

    public long now() {
        return ticker.nanos() - origin;
    }

    public long orNow(long reading) {
        return reading == UNREAD ? now() : reading;
    }

    /** Returns a random share of a wait, up to {@code most}, or none if time is to be repeatable. */
    public double jitter(double most) {
        return repeatable ? 0 : ThreadLocalRandom.current().nextDouble(most);
    }

    public static long nanos(Duration duration) {
        return TimeUnit.NANOSECONDS.convert(duration);
    }

    /** Adds without overflowing. */
    public static long after(long start, long nanos) {
        return nanos > NEVER - start ? NEVER : start + nanos;
    }
}
