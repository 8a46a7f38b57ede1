package dev.circuitbreaker.core.rules;

import dev.circuitbreaker.core.Ticker;
import dev.circuitbreaker.core.util.Clock;
import java.time.Duration;

/** Gives tests outside this package a window. */
public final class Windows {
    private Windows() {}

    public static Window of(Duration span, Ticker ticker) {
        return new TimeWindow(span, new Clock(ticker), 0);
    }

    public static TripRule rate(double percent, int minimumCalls, Window window) {
        return new FailureRate(percent, minimumCalls, window);
    }

    public static Window of(int calls) {
        return new CountWindow(calls);
    }
}
