package dev.circuitbreaker.core.rules.adaptive;

import dev.circuitbreaker.core.util.Nanos;

/**
 * Thins calls to probes while none succeeds. It counts in calls, so it costs about the same share of any traffic. Times
 * are in nanoseconds.
 */
final class Outage {
    /** Failures in a row that make an outage. Fewer may be a pool of dead connections, which only calls can use up. */
    static final int FAILURES = 36;

    /** Where calls are few, probes are at most this far apart, or this share of the outage if that is longer. */
    private static final long SHORTEST_WAIT = 1_000_000_000;

    private static final int WAITS_PER_OUTAGE = 16;

    private final long began;
    long longestWait;
    private long calls;
    private long refusedInARow;
    private long probedAt;
    private long calledAt;

    /** The end of the wait that the service has asked for. */
    private long notBefore;

    /** Half-open: nobody was calling when a probe fell due, or a hold has ended. The next call is the probe. */
    boolean awaitsProbe;

    Outage(long longestWait, long now) {
        this.longestWait = longestWait;
        this.began = now;
        this.probedAt = now;
        this.calledAt = now;
    }

    /** Returns how long a call would have to wait to be a probe, at most, or zero if it is one. */
    long untilProbe(long now) {
        // A gap near the root of the calls so far balances wasted probes against refusals once the service is back. It
        // starts smaller, for the sake of a large pool.
        double gap = Math.min(1 + calls / 3.0, 1.6 * Math.sqrt(calls + 1.0));
        boolean byCount = !awaitsProbe && refusedInARow >= Math.max(1, gap - 1);
        return Math.max(0, Math.max(notBefore, byCount ? now : Nanos.after(probedAt, interval(probedAt))) - now);
    }

    /** Returns when it stops being open, unless a call comes first. */
    long idleAt() {
        return awaitsProbe ? Nanos.NEVER : Math.max(notBefore, Nanos.after(calledAt, interval(probedAt)));
    }

    void awaitProbe(long now) {
        awaitsProbe = true;
        probedAt = Math.min(probedAt, now - interval(now));
    }

    void onCall(boolean sent, long now) {
        calls++;
        calledAt = now;
        refusedInARow = sent ? 0 : refusedInARow + 1;
        probedAt = sent ? now : probedAt;
    }

    void onFailure(long askedWait, long now) {
        awaitsProbe = false;
        calledAt = now;
        notBefore = Math.max(notBefore, Nanos.after(now, askedWait));
    }

    private long interval(long at) {
        return Math.min(longestWait, Math.max(SHORTEST_WAIT, (at - began) / WAITS_PER_OUTAGE));
    }
}
