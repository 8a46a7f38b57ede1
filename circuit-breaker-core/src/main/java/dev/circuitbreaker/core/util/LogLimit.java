package dev.circuitbreaker.core.util;

import java.util.concurrent.TimeUnit;

/** Keeps one kind of message to so many a minute. Thread-safe, and it takes no lock to say no. */
public final class LogLimit {
    private static final long MINUTE = TimeUnit.MINUTES.toNanos(1);

    private final int perMinute;
    private volatile long quietUntil;
    private long minuteEndsAt;
    private int left;

    public LogLimit(int perMinute) {
        this.perMinute = perMinute;
    }

    /** Returns whether one more may be logged now. */
    public boolean allows(long now) {
        return now >= quietUntil && take(now);
    }

    private synchronized boolean take(long now) {
        if (now >= minuteEndsAt) {
            minuteEndsAt = now + MINUTE;
            left = perMinute;
        }
        if (left <= 1) {
            quietUntil = minuteEndsAt;
        }
        return left-- > 0;
    }
}
