package dev.circuitbreaker.simulation;

import java.util.PriorityQueue;
import java.util.SplittableRandom;

/** The clock and the events of one run in virtual time, in seconds. Every measure runs on it. */
final class Sim {
    private record Event(long at, long order, Runnable action) implements Comparable<Event> {
        @Override
        public int compareTo(Event other) {
            return at != other.at ? Long.compare(at, other.at) : Long.compare(order, other.order);
        }
    }

    /** {@link Callers#scored} counts the requests that start between {@code from} and {@code to}. */
    double from;

    double to;
    long offered;
    long served;

    /** The calls that guards with retries have sent in that time, and all their tries. */
    long calls;

    long tries;

    private final PriorityQueue<Event> events = new PriorityQueue<>();
    private final SplittableRandom seeds;
    private long nanos;
    private long order;

    Sim(long seed) {
        seeds = new SplittableRandom(seed);
    }

    long nanos() {
        return nanos;
    }

    double now() {
        return nanos / 1e9;
    }

    boolean between(double start, double end) {
        return now() >= start && now() < end;
    }

    /** A stream for each source of requests, so that every guard meets the same arrivals and the same work. */
    SplittableRandom random() {
        return seeds.split();
    }

    void after(double seconds, Runnable action) {
        events.add(new Event(nanos + Math.max(0, (long) Math.ceil(seconds * 1e9)), order++, action));
    }

    /** Callers stop at {@code to}, and their last calls get {@code timeout} to end. */
    void run(double from, double to, double timeout) {
        this.from = from;
        this.to = to;
        advanceTo(to + timeout + 1);
    }

    /** Runs the events that are due before that time. */
    void advanceTo(double seconds) {
        long end = (long) (seconds * 1e9);
        while (!events.isEmpty() && events.element().at < end) {
            Event next = events.remove();
            nanos = next.at;
            next.action.run();
        }
        nanos = end;
    }

    static double logUniform(SplittableRandom random, double least, double most) {
        return least * Math.pow(most / least, random.nextDouble());
    }

    static double lognormal(SplittableRandom random, double median) {
        return median * Math.exp(0.5 * random.nextGaussian());
    }
}
