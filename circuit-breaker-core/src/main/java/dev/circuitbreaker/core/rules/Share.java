package dev.circuitbreaker.core.rules;

import java.time.Duration;

/**
 * Decides how much of a service background work may take, so that foreground calls come first. Under a limit it keeps some slots
 * free. Under a quota it paces background calls. Both follow what happens to the foreground calls.
 */
public final class Share {
    /** The share of foreground calls that may find no slot. Keeping more slots free would leave much of the service idle. */
    private static final double REFUSED = 0.035;

    /** Under a smaller limit than this, a slot is kept free only once a foreground call has wanted it. */
    private static final int ROOMY = 4;

    /** Seconds between background calls when they are slowest. A service that refuses even those is down. */
    private static final double LONGEST_GAP = 2;

    /** Seconds of the first pause. It doubles while nothing succeeds, so five rounds tell an outage from a quota. */
    private static final double FIRST_PAUSE = 0.125;

    /** A mistaken {@code Retry-After} must not stop the work for hours. Most quotas are renewed within this time. */
    private static final Duration LONGEST_ASKED = Duration.ofMinutes(1);

    /** The nth success in a row shortens the gap by n times this: gently near the quota, and fast once it has gone. */
    private static final double LIFT = 0.001;

    /** Two long runs of refusals within this time are a quota with a long window. One alone may be an outage. */
    private static final long RECURS = Duration.ofMinutes(3).toNanos();

    /** Such a quota refuses only late in its window, so the pace rises slowly: by this share a second, or 5% a minute. */
    private static final double SLOW_LIFT = 0.05 / 60;

    /** By then the pace has doubled with no such run, so that quota has gone. */
    private static final long CAUTIOUS_FOR = Duration.ofMinutes(15).toNanos();

    private double reserve;
    private boolean sawForeground;

    /** Seconds between background calls, or zero. */
    private double gap;

    private double usualGap;
    private double pause;
    private int successes;
    private long sentAt = -RECURS;
    private long pausedUntil;
    private long throttledAt;
    private long renewedAt = -RECURS;
    private long sentSinceRenewal;
    private long cautiousUntil;

    /** Returns whether one more background call leaves enough slots for the others. */
    public boolean leavesRoom(int running, int limit) {
        reserve = Math.min(reserve, limit);
        double least = sawForeground || limit >= ROOMY ? 1 : 0;
        return running == 0 || limit - running > Math.max(least, reserve);
    }

    /** Takes a foreground call, which has found a slot or not. */
    public void onForeground(boolean foundSlot) {
        sawForeground = true;
        reserve = Math.max(0, reserve + (foundSlot ? -REFUSED : 1 - REFUSED));
    }

    /** Returns the nanoseconds until the next background call may go. */
    public long untilBackground(long now) {
        return Math.max(0, Math.max(pausedUntil, sentAt + (long) (gap * 1e9)) - now);
    }

    /** Takes a background call that starts. The reserve fades with these, so it ends once foreground calls have stopped. */
    public void onBackground(long now) {
        usualGap += (Math.min(LONGEST_GAP, (now - sentAt) / 1e9) - usualGap) / 16;
        if (now < cautiousUntil) {
            gap *= StrictMath.exp(-SLOW_LIFT * (now - sentAt) / 1e9);
        }
        sentAt = now;
        sentSinceRenewal++;
        reserve = Math.max(0, reserve - REFUSED / 10);
    }

    /** Takes any call's success. Pacing ends when it is far from holding anything up. */
    public void onSuccess(long now) {
        if (pause > 0 && now - throttledAt > LONGEST_GAP * 1e9) {
            if (now - renewedAt < RECURS) {
                double meanGap = (now - renewedAt) / 1e9 / Math.max(1, sentSinceRenewal);
                gap = Math.min(LONGEST_GAP, Math.max(gap, 2 * meanGap));
            }
            if (now - renewedAt < RECURS || now < cautiousUntil) {
                cautiousUntil = now + CAUTIOUS_FOR;
            }
            renewedAt = now;
            sentSinceRenewal = 0;
        }
        pause = 0;
        if (gap > 0 && now >= cautiousUntil) {
            gap *= 1 - LIFT * ++successes;
            gap = gap < usualGap / 8 ? 0 : gap;
        }
    }

    /** Takes a call that was asked to slow down. Returns whether pausing background work may yet be the cure. */
    public boolean onThrottled(boolean background, Duration askedWait, long now) {
        // Only the first of a run widens the gap, so an outage leaves little to undo.
        // Harm to a foreground call counts for more.
        if (pause == 0) {
            throttledAt = now;
            gap = Math.min(LONGEST_GAP, Math.max(gap, usualGap) * (background ? 1.2 : 1.5));
        }
        successes = 0;
        if (pause == 0 || now >= pausedUntil) {
            pause = Math.min(LONGEST_GAP, Math.max(FIRST_PAUSE, 2 * pause));
            pausedUntil = Math.max(pausedUntil, now + (long) (pause * 1e9));
        }
        if (!askedWait.isNegative()) {
            Duration asked = askedWait.compareTo(LONGEST_ASKED) < 0 ? askedWait : LONGEST_ASKED;
            pausedUntil = Math.max(pausedUntil, now + asked.toNanos());
        }
        return pause < LONGEST_GAP && (background || now - sentAt < LONGEST_GAP * 1e9);
    }

    public boolean isPacing() {
        return gap > 0 || pause > 0;
    }
}
