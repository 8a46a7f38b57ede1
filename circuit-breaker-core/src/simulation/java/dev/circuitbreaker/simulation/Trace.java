package dev.circuitbreaker.simulation;

import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/** Every call of one run, decided in advance, so that each breaker meets exactly the same traffic. */
final class Trace {
    /** Times are in seconds, and {@code p} is the true chance of failure when the call arrives. */
    record Call(double start, double end, boolean fails, double p, boolean counts) {}

    final boolean[] counts;

    final int size;
    final boolean[] fails;
    final double[] p;
    /** In order of time: {@code i} for the arrival of call {@code i}, and {@code ~i} for its end. */
    final int[] events;

    final long[] eventNanos;

    /** The calls are in order of arrival. */
    Trace(List<Call> calls) {
        size = calls.size();
        fails = new boolean[size];
        p = new double[size];
        counts = new boolean[size];
        events = new int[2 * size];
        eventNanos = new long[2 * size];
        int[] byEnd = IntStream.range(0, size)
                .boxed()
                .sorted(Comparator.comparingDouble(i -> calls.get(i).end()))
                .mapToInt(i -> i)
                .toArray();
        for (int arrived = 0, ended = 0; ended < size; ) {
            int slot = arrived + ended;
            if (arrived < size
                    && calls.get(arrived).start() <= calls.get(byEnd[ended]).end()) {
                fails[arrived] = calls.get(arrived).fails();
                p[arrived] = calls.get(arrived).p();
                counts[arrived] = calls.get(arrived).counts();
                eventNanos[slot] = (long) (calls.get(arrived).start() * 1e9);
                events[slot] = arrived++;
            } else {
                eventNanos[slot] = (long) (calls.get(byEnd[ended]).end() * 1e9);
                events[slot] = ~byEnd[ended++];
            }
        }
    }

    /** Returns which calls the breaker sent. It learns an outcome only when the call ends. */
    boolean[] replay(Contender contender) {
        VirtualClock clock = new VirtualClock();
        Contender.Gate gate = contender.make().apply(clock);
        Contender.Report[] reports = new Contender.Report[size];
        boolean[] sent = new boolean[size];
        for (int e = 0; e < events.length; e++) {
            clock.nanos = eventNanos[e];
            int call = events[e];
            if (call >= 0) {
                reports[call] = gate.tryCall();
                sent[call] = reports[call] != null;
            } else if (sent[~call]) {
                reports[~call].ended(fails[~call]);
                reports[~call] = null;
            }
        }
        return sent;
    }

    double wrongDecisions(boolean[] sent) {
        double sum = 0;
        for (int i = 0; i < size; i++) {
            sum += Math.max(0, sent[i] ? 2 * p[i] - 1 : 1 - 2 * p[i]);
        }
        return sum;
    }

    double percentRefused(boolean[] sent) {
        return 100.0
                * IntStream.range(0, size).filter(i -> counts[i] && !sent[i]).count()
                / IntStream.range(0, size).filter(i -> counts[i]).count();
    }
}
