package dev.circuitbreaker.core.rules.adaptive;

/**
 * Watches the calls in flight for a queue that keeps growing. The first timeout comes too late, as the service has by then
 * a long queue of calls that nobody waits for. Times are in seconds.
 */
final class Backlog {
    /** Looks in each bearable wait, so that a surge is caught before it has queued much more than that. */
    private static final double LOOKS = 4;

    /** A count that has changed by this factor has really changed. */
    private static final double CLEARLY = 1.25;

    /** Calls that pile up this many times faster than they are usually answered come from a surge. */
    private static final double SURGE = 1.5;

    /** Without a surge, a look waits for this many slow answers, or their rate would be mostly chance. */
    private static final double ANSWERS = 8;

    /** A queue that gains under one call for so many answers has levelled off. */
    private static final double LEVEL = 8;

    /** A queue holds the calls that came during one answer's wait, to within this factor. */
    private static final double LAG = 3;

    /** The usual rate of answers is that of about so many looks. */
    private static final double MEMORY = 16;

    /** Silence may be a pause or a long poll, so it counts only after more than a bearable wait and this many calls. */
    private static final int UNANSWERED = 20;

    /** A call that never reports is dropped from the count after one or two of these, or of its timeout. */
    private static final double FORGET_SECONDS = 60;

    private final Latency latency;
    private long lookedAt;
    int running;
    private double served;
    private double servedSeconds;

    private double calmServed;
    private double calmSeconds;
    private int runningBefore;
    private int silentLooks;

    /** The calls in flight and the rate of answers when a queue was suspected, or when that rate last changed. */
    private int markRunning;

    private double markRate;

    /** The calls in flight at the first such mark, and the answers since. */
    private int firstRunning;

    private double servedSinceFirst;

    enum Sign {
        NONE,
        QUEUE,
        SILENCE
    }

    Backlog(Latency latency) {
        this.latency = latency;
    }

    int running() {
        return running;
    }

    boolean isCalm() {
        return markRunning == 0;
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
        lookedAt = now;
        served = 0;
        servedSeconds = 0;
        runningBefore = running();
        markRunning = 0;
        silentLooks = 0;
    }

    Sign look(long now) {

        double seconds = (now - lookedAt) * 1e-9;
        double bearable = latency.bearable();
        if (seconds < Math.max(bearable / LOOKS, latency.usual)) {
            return Sign.NONE;
        }

        double usualServed = usualRate() * seconds;
        boolean slow = latency.isSlow(served > 0 ? servedSeconds / served : latency.recent, latency.usual);
        // A service that thrashes answers next to nothing, so it shows no slow answers.
        boolean surge = running - runningBefore
                > Math.max(served, SURGE * usualServed) + Math.sqrt(Math.max(served, usualServed));

        if (slow && !surge && served > 0 && served < ANSWERS) {
            return Sign.NONE;
        }
        lookedAt = now;
        boolean queue = isQueue(running, served / seconds, seconds, slow, surge);
        silentLooks = served == 0 && running > runningBefore ? silentLooks + 1 : 0;
        if (isCalm() && served > 0) {
            calmServed += served - calmServed / MEMORY;
            calmSeconds += Math.min(seconds, 2 * bearable) - calmSeconds / MEMORY;
        }
        served = 0;
        servedSeconds = 0;
        runningBefore = running;
        boolean silence = running >= UNANSWERED && silentLooks > silentLooksToBear(bearable);
        return queue ? Sign.QUEUE : silence && latency.isKnown() ? Sign.SILENCE : Sign.NONE;
    }

    /** In a queue the calls in flight grow and the answers a second do not. A service that is only slower catches up. */
    private boolean isQueue(int running, double rate, double seconds, boolean slow, boolean surge) {
        // Little's law, on the calls in flight less what chance explains.
        double wait = (running - Math.sqrt(running)) / (slow && served > 0 ? rate : Math.max(rate, usualRate()));
        if (!latency.isKnown() || !(slow || surge) || !(wait > latency.bearable() / 2)) {
            markRunning = 0;
            return false;
        }
        if (served == 0 && !surge) {
            return false;
        }
        if (isCalm()) {
            firstRunning = running;
            servedSinceFirst = 0;
        }
        servedSinceFirst += served;
        if (slow
                && served > 0
                && servedSinceFirst
                        > LEVEL * Math.max(0, running - firstRunning) + Math.max(2 * ANSWERS, running) + served) {
            // The calls in flight have levelled off, so this is how the service is now.
            latency.setUsual(servedSeconds / served);
            markRunning = 0;
            return false;
        }
        // A surge is judged on few answers, which differ by chance.
        double chance = surge ? Math.sqrt(served + 1) / seconds : 0;
        // Answers that dwindle are the last of those from before a hang.
        boolean dwindles = !surge && rate < markRate / CLEARLY;
        if (isCalm() || dwindles || rate > CLEARLY * markRate + chance) {
            markRunning = running;
            markRate = rate;
            return false;
        }
        // Nobody in a queue has waited much longer than those who leave it. Otherwise slow errors are what piles up.
        double arrivals = rate + Math.max(0, running - runningBefore) / seconds;
        return wait > latency.bearable()
                && (surge || running < LAG * arrivals * servedSeconds / served)
                && running > (surge ? 1 : CLEARLY) * markRunning + Math.sqrt(markRunning) + 1;
    }

    /** A short timeout says how long a silence is too long. With a long one, the slots of hung calls would be held for too long. */
    private double silentLooksToBear(double bearable) {
        double timeout = latency.timeout();
        if (!Double.isFinite(timeout)) {
            return 2 * LOOKS - 1;
        }
        return timeout <= 2 * bearable ? LOOKS : Double.POSITIVE_INFINITY;
    }

    double forgetAfter() {
        double timeout = latency.timeout();
        return 1.5 * Math.max(FORGET_SECONDS, Double.isFinite(timeout) ? timeout : 4 * latency.bearable());
    }
}
