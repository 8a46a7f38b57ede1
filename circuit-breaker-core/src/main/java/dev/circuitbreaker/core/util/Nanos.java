package dev.circuitbreaker.core.util;

import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** Times and durations in nanoseconds. Times count from zero, so they compare directly and a deadline can be "never". */
public final class Nanos {
    public static final long NEVER = Long.MAX_VALUE;
    public static final long SECOND = 1_000_000_000;

    private Nanos() {}

    public static long of(Duration duration) {
        return TimeUnit.NANOSECONDS.convert(duration);
    }

    /** Adds without overflowing. */
    public static long after(long start, long nanos) {
        return nanos > NEVER - start ? NEVER : start + nanos;
    }
}
