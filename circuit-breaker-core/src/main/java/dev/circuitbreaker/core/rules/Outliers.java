package dev.circuitbreaker.core.rules;

import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.util.Nanos;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Judges each replica of one service against its fellows, so that trouble which they share leaves nobody out. Its caller has the
 * lock, and follows the verdicts.
 */
public final class Outliers {
    public static final Verdict NEEDED =
            new Verdict(CircuitState.CLOSED, "taken back, since the other replicas cannot carry its load");

    /** The log of the odds at which a replica is left out. Three failures reach it where its fellows have none. */
    private static final double PROOF = 9;

    private static final double LEAST_RATE = 0.02;

    /** A success halves the odds that a replica is sick. */
    private static final double SUCCESS = Math.log(0.5);

    /** A replica hangs if so many calls in a row get no answer, for far longer than is usual. */
    private static final int UNANSWERED = 4;

    private static final long LEAST_SILENCE = Nanos.SECOND / 2;
    /** The replicas in use are overloaded once they answer so many times slower than usual. Below {@link #QUICK}, all times are alike. */
    private static final double STRAIN = Math.log(2.5);

    private static final long QUICK = Nanos.SECOND / 40;
    private static final long FIRST_WAIT = Nanos.SECOND;
    private static final long LONGEST_WAIT = 8 * Nanos.SECOND;

    /** After this long in use, a replica's earlier trouble is forgotten. */
    private static final long MEMORY = 30 * Nanos.SECOND;

    /** What is known of one replica. */
    public static class Health {
        boolean out;
        boolean silent;
        boolean probed;
        boolean failedLast;
        double odds;
        double failureRate;

        /** The mean logarithm of its latest answers' nanoseconds, which one slow answer hardly moves. Zero until it has answered. */
        double latency;

        int unanswered;
        long unansweredSince;
        long answersBefore;
        long waitNanos;
        long probeAt;
        long backAt;

        /** It is not left out before this, since that has overloaded the rest. */
        long neededUntil;

        long neededFor;

        /** Its calls and failures since it came under suspicion, probes included. */
        int calls;

        int failures;

        /** The service's failure rate before that. */
        double rateBefore;

        public boolean isOut() {
            return out;
        }
    }

    private long answers;

    /** Whether a replica may be left out. */
    private boolean anyOut;

    /** The mean logarithm of the nanoseconds of many answers, at times when nobody was left out. */
    private double usualLatency;

    /** Of the replicas that are in use. */
    private double failureRate;

    /** Takes a call that starts. Its end may never be reported, as when its caller cancels it. */
    public @Nullable Verdict onStart(Health one, Collection<? extends Health> all, long now) {
        if (one.unanswered++ == 0) {
            one.unansweredSince = now;
            one.answersBefore = answers;
        }
        boolean hangs = !one.out
                && one.unanswered > UNANSWERED
                && now - one.unansweredSince >= LEAST_SILENCE
                && isFarSlower(now - one.unansweredSince, one, all)
                && 2 * (answers - one.answersBefore) >= (long) one.unanswered * (all.size() - 1);
        if (!hangs || !mayLeaveOut(one, all, now)) {
            return null;
        }
        one.calls = one.unanswered;
        one.failures = one.unanswered;
        one.rateBefore = failureRate;
        return leaveOut(one, true, "it does not answer, while other replicas do", now);
    }

    public @Nullable Verdict onEnd(
            Health one, Collection<? extends Health> all, boolean failed, boolean timedOut, long nanos, long now) {
        if (!failed) {
            double took = Math.log((double) Math.max(nanos, QUICK));
            answers++;
            one.latency += (took - one.latency) / (one.latency == 0 ? 1 : 5);
            usualLatency += anyOut && answers > 1 ? 0 : (took - usualLatency) / Math.min(answers, 200);
            one.unanswered = 0;
        }
        if (one.out) {
            return onEndWhileOut(one, failed, now);
        }
        double rateBefore = failureRate;
        failureRate += ((failed ? 1 : 0) - failureRate) / 50;
        if (timedOut && !isFarSlower(nanos, one, all)) {
            // The others come close to the timeout too, so they could not take its load.
            one.unanswered = 0;
            return null;
        }
        if (one.odds == 0 && failed) {
            one.calls = 0;
            one.failures = 0;
            one.rateBefore = rateBefore;
        }
        one.calls++;
        one.failures += failed ? 1 : 0;
        one.failedLast = failed;
        one.failureRate += ((failed ? 1 : 0) - one.failureRate) / 20;
        one.odds = Math.max(0, one.odds + (failed ? evidenceAgainst(one, all) : SUCCESS));
        return failed && one.odds >= PROOF && mayLeaveOut(one, all, now)
                ? leaveOut(
                        one,
                        false,
                        one.failures + " of its last " + one.calls + " calls failed, while other replicas answer",
                        now)
                : null;
    }

    private static boolean isFarSlower(long nanos, Health one, Collection<? extends Health> all) {
        return nanos > 4 * Math.exp(latencyOfOthers(one, all));
    }

    private static double latencyOfOthers(Health one, Collection<? extends Health> all) {
        return all.stream()
                .filter(other -> other != one && !other.out && other.latency != 0)
                .mapToDouble(other -> other.latency)
                .average()
                .orElse(0);
    }

    /** Returns how much likelier a failure is of a sick replica than of its fellows. While most of them fail too, it shows nothing. */
    private static double evidenceAgainst(Health one, Collection<? extends Health> all) {
        int fellows = 0;
        int failing = 0;
        double rates = 0;
        for (Health other : all) {
            if (other != one && !other.out) {
                fellows++;
                failing += other.failedLast ? 1 : 0;
                rates += other.failureRate;
            }
        }
        double usual = Math.max(LEAST_RATE, rates / Math.max(1, fellows));
        return fellows == 0 || 2 * failing > fellows ? 0 : Math.log((1 + usual) / 2 / usual);
    }

    private @Nullable Verdict onEndWhileOut(Health one, boolean failed, long now) {
        boolean wasProbe = one.probed;
        one.probed = false;
        if (!failed && (wasProbe || one.silent)) {
            takeBack(one, now);
            // It is on trial: a failure in its next few calls leaves it out again.
            one.odds = one.silent ? 0 : PROOF - 1;
            one.calls++;
            return new Verdict(CircuitState.CLOSED, "it answers again");
        }
        one.calls += wasProbe ? 1 : 0;
        one.failures += wasProbe ? 1 : 0;
        return wasProbe && one.probeAt > now
                ? new Verdict(CircuitState.OPEN, "a probe failed", one.probeAt - now)
                : null;
    }

    private static boolean mayLeaveOut(Health one, Collection<? extends Health> all, long now) {
        return now >= one.neededUntil && 2 * (all.stream().filter(Health::isOut).count() + 1) <= all.size();
    }

    private Verdict leaveOut(Health one, boolean silent, String reason, long now) {
        anyOut = true;
        one.waitNanos = one.waitNanos == 0 || now - one.backAt > MEMORY ? FIRST_WAIT : one.waitNanos;
        one.out = true;
        one.silent = silent;
        one.probed = false;
        one.probeAt = now + one.waitNanos;
        return new Verdict(CircuitState.OPEN, "left out: " + reason, one.waitNanos);
    }

    /** Returns whether the next call should go to a replica that is left out, and if so counts that as done. */
    public static boolean takesProbe(Health one, long now) {
        if (!one.out || now < one.probeAt) {
            return false;
        }
        one.waitNanos = Math.min(LONGEST_WAIT, 2 * one.waitNanos);
        one.probeAt = now + one.waitNanos;
        one.probed = true;
        return true;
    }

    /** Takes back the replicas that are left out, if the others cannot carry their load. Returns those. */
    public <T extends Health> List<T> review(Collection<T> all, long now) {
        if (!anyOut) {
            return List.of();
        }
        List<T> out = all.stream().filter(Health::isOut).toList();
        anyOut = !out.isEmpty();
        double latency = anyOut ? latencyOfOthers(out.get(0), all) : 0;
        List<T> needed = out.stream()
                .filter(one -> latency > usualLatency + STRAIN
                        || failureRate > one.rateBefore + Math.max(0.1, one.failures / (one.calls + 1.0) / all.size()))
                .toList();
        for (Health one : needed) {
            one.neededFor = now - one.neededUntil > 4 * MEMORY
                    ? MEMORY / 3
                    : Math.min(10 * MEMORY, Math.max(MEMORY / 3, 4 * one.neededFor));
            one.neededUntil = now + one.neededFor;
            takeBack(one, now);
        }
        return needed;
    }

    public static void takeBack(Health one, long now) {
        one.out = false;
        one.odds = 0;
        one.unanswered = 0;
        one.failedLast = false;
        one.failureRate = 0;
        one.backAt = now;
    }
}
