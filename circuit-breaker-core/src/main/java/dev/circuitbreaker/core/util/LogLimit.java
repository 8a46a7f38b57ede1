package dev.circuitbreaker.core.util;

import java.util.concurrent.TimeUnit;

/** Keeps one kind of message to so many a minute. Thread-safe. */
public final class LogLimit {
    private static final long MINUTE = TimeUnit.MINUTES.toNanos(1);

    private final int perMinute;
    private long minuteEndsAt;
    private int left;

    public LogLimit(int perMinute) {
        this.perMinute = perMinute;
    }

    /** Returns whether one more may be logged now. */
    public synchronized boolean allows(long now) {
        if (now >= minuteEndsAt) {
            minuteEndsAt = now + MINUTE;
            left = perMinute;
        }
        left = Math.max(-1, left - 1);
        return left >= 0;
    }
}
