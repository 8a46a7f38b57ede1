package dev.circuitbreaker.core.rules.adaptive;

/**
 * Watches the calls in flight for a queue that keeps growing. The first timeout comes too late, as the service has by then
 * a long queue of calls that nobody waits for. Times are in seconds.
 */
final class Backlog {
    /** Looks in each bearable wait, so that a surge is caught before it has queued much more than that. */
    private static final double LOOKS = 10;

    /** Looks in the time that an answer takes, at most. A service that has only become slower needs that time to catch up. */
    private static final double LOOKS_PER_ANSWER = 3;

    /** A count that has changed by this factor has really changed, and likewise a latency. */
    private static final double CLEARLY = 1.25;

    private static final double CLEARLY_SLOWER = 1.15;

    /** Without a surge, a look waits for this many slow answers, or their rate would be mostly chance. */
    private static final double ANSWERS = 8;

    /** The usual rate of answers is that of about so many looks. */
    private static final double MEMORY = 16;

    /** Silence may be slow calls that are fine, so it counts only with no known timeout, this many calls, and four bearable waits. */
    private static final int UNANSWERED = 100;

    private final Latency latency;
    int running;
    private long lookedAt;
    private double served;
    private double servedSeconds;
    private double calmServed;
    private double calmSeconds;
    private double slowAnswers;
    private int runningBefore;
    private int silentLooks;

    /** The calls in flight, the rate of answers and their latency when a queue was suspected, or when that rate last rose. */
    private int markRunning;

    private double markRate;
    private double markLatency;

    Backlog(Latency latency) {
        this.latency = latency;
    }

    /** Returns how many calls are in flight when all is well. */
    double usualRunning() {
        return usualRate() * latency.usual;
    }

    private double usualRate() {
        return calmSeconds == 0 ? 0 : calmServed / calmSeconds;
    }

    void onSuccess(double took) {
        served++;
        servedSeconds += took;
    }

    /** Starts afresh, since what it has seen under a limit says nothing of the service. */
    void restart(long now) {
        endLook(now);
        markRunning = 0;
        silentLooks = 0;
    }

    private void endLook(long now) {
        lookedAt = now;
        served = 0;
        servedSeconds = 0;
        runningBefore = running;
    }

    /** Returns whether calls pile up with no answer at all, and nothing will ever end them. */
    boolean isSilent() {
        return silentLooks > 4 * LOOKS
                && running >= UNANSWERED
                && latency.isKnown()
                && !Double.isFinite(latency.timeout());
    }

    /** Takes a look if one is due, and returns whether it shows a queue. */
    boolean showsQueue(long now) {
        double seconds = (now - lookedAt) * 1e-9;
        double bearable = latency.bearable();
        if (seconds * LOOKS < bearable
                || seconds < latency.usual
                || seconds * served * LOOKS_PER_ANSWER < servedSeconds) {
            return false;
        }
        double usualServed = usualRate() * seconds;
        boolean slow = latency.isSlow(served > 0 ? servedSeconds / served : latency.recent, latency.usual);
        // Calls pile up faster than they have ever been answered.
        double most = Math.max(served, usualServed);
        boolean surge = running - runningBefore > most + Math.sqrt(most);
        if (slow && !surge && served > 0 && served < ANSWERS) {
            return false;
        }
        slowAnswers = slow ? slowAnswers + served : 0;
        boolean queue = isQueue(served / seconds, slow, surge);
        silentLooks = served == 0 && running > runningBefore ? silentLooks + 1 : 0;
        if (markRunning == 0 && served > 0) {
            calmServed += served - calmServed / MEMORY;
            calmSeconds += Math.min(seconds, 2 * bearable) - calmSeconds / MEMORY;
        }
        endLook(now);
        return queue;
    }

    /** In a queue, more calls are in flight and each takes longer, but no more are answered a second. Only answers can show that. */
    private boolean isQueue(double rate, boolean slow, boolean surge) {
        // Little's law, on the calls in flight less what chance explains.
        double wait = (running - Math.sqrt(running)) / (slow && served > 0 ? rate : Math.max(rate, usualRate()));
        if (!latency.isKnown() || !(slow || surge) || !(wait > latency.bearable() / 2)) {
            markRunning = 0;
            return false;
        }
        if (served == 0 || !slow) {
            return false;
        }
        double mean = servedSeconds / served;
        if (markRunning == 0 || rate > CLEARLY * markRate) {
            markRunning = running;
            markRate = rate;
            markLatency = mean;
            return false;
        }
        // The longer answers have been slow, the more often chance has had the opportunity to look like growth.
        double chance = Math.min(2.5, 0.5 + slowAnswers / 15) * Math.sqrt(markRunning) + 1;
        return wait > latency.bearable()
                && mean > CLEARLY_SLOWER * markLatency
                && running > (surge ? 1 : CLEARLY) * markRunning + chance;
    }
}
