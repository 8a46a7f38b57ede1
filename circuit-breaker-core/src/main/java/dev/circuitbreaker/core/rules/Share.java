package dev.circuitbreaker.core.rules;

import java.time.Duration;

/**
 * Decides how much of a service background work may take, so that other calls come first. Under a limit it keeps some slots
 * free. Under a quota it paces background calls. Both follow what happens to the other calls. It is thread-safe.
 */
public final class Share {
    /** The share of other calls that may find no slot. Keeping more slots free would leave much of the service idle. */
    private static final double REFUSED = 0.02;

    /** Under a smaller limit than this, a slot is kept free only once another call has wanted it. */
    private static final int ROOMY = 4;

    /** Seconds between background calls when they are slowest. */
    private static final double LONGEST_GAP = 2;

    private double reserve;
    private boolean sawForeground;

    /** Seconds between background calls, or zero. */
    private double gap;

    private double usualGap = LONGEST_GAP;
    private long sentAt;
    private long slowedAt;

    /** Returns whether one more background call leaves enough slots for the others. */
    public synchronized boolean leavesRoom(int running, int limit) {
        reserve = Math.min(reserve, limit);
        double least = sawForeground || limit >= ROOMY ? 1 : 0;
        return running == 0 || limit - running > Math.max(least, reserve);
    }

    /** Takes another call, which has found a slot or not. */
    public synchronized void onForeground(boolean foundSlot) {
        sawForeground = true;
        reserve = Math.max(0, reserve + (foundSlot ? -REFUSED : 1 - REFUSED));
    }

    /** Returns the nanoseconds until the next background call may go. */
    public synchronized long untilBackground(long now) {
        return Math.max(0, sentAt + (long) (gap * 1e9) - now);
    }

    public synchronized void onBackground(long now) {
        usualGap += (Math.min(LONGEST_GAP, (now - sentAt) / 1e9) - usualGap) / 4;
        sentAt = now;
        reserve = Math.max(0, reserve - REFUSED / 10);
        gap = gap < 1e-4 ? 0 : gap * 0.98;
    }

    /** Takes a call that was asked to slow down. Returns false if background calls are as slow as they can be. */
    public synchronized boolean onThrottled(boolean background, Duration askedWait, long now) {
        if (now - slowedAt > gap * 1e9) {
            slowedAt = now;
            gap = Math.min(LONGEST_GAP, Math.max(gap, usualGap) * (background ? 1.3 : 2));
        }
        return gap < LONGEST_GAP;
    }

    public synchronized boolean isPacing() {
        return gap > 0;
    }
}
