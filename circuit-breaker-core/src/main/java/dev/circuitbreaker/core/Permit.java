package dev.circuitbreaker.core;

import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import org.jspecify.annotations.Nullable;

/**
 * Leave to make one call, from {@link CircuitBreaker#tryAcquire()}. Report how the call ended, from any thread: give
 * your own verdict with {@link #success}, {@link #failure} or {@link #ignore}, or have the breaker's settings judge with
 * {@link #returned} or {@link #threw}. Only the first report counts, so {@code ignore()} is safe in a {@code finally}.
 */
public final class Permit {
    private static final AtomicIntegerFieldUpdater<Permit> REPORTED =
            AtomicIntegerFieldUpdater.newUpdater(Permit.class, "reported");

    private final StateMachine machine;
    private final Ticket ticket;
    private final long start;

    @SuppressWarnings("unused") // Used through REPORTED.
    private volatile int reported;

    Permit(StateMachine machine, Ticket ticket, long start) {
        this.machine = machine;
        this.ticket = ticket;
        this.start = start;
    }

    /** Counts a success. */
    public void success() {
        report(Outcome.SUCCESS, null);
    }

    /** Counts a failure, whatever the exception lists say. Only the class of {@code cause} is kept. */
    public void failure(Throwable cause) {
        report(Outcome.FAILURE, cause);
    }

    /** Counts neither a success nor a failure, as for a call that was cancelled. */
    public void ignore() {
        report(Outcome.IGNORED, null);
    }

    /** Counts a call that returned {@code result}, as {@code execute} would. */
    public void returned(@Nullable Object result) {
        if (claim()) {
            machine.returned(ticket, start, result);
        }
    }

    /**
     * Counts a call that threw, as {@code execute} would.
     *
     * @return whether a catch-all fallback should answer: true for a failure and for another breaker's refusal
     */
    public boolean threw(Throwable thrown) {
        return claim() && machine.threw(ticket, start, thrown);
    }

    private void report(Outcome outcome, @Nullable Throwable cause) {
        if (claim()) {
            machine.end(ticket, start, outcome, cause);
        }
    }

    private boolean claim() {
        return REPORTED.compareAndSet(this, 0, 1);
    }
}
