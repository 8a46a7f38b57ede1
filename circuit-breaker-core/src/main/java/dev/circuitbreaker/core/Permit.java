package dev.circuitbreaker.core;

import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
import org.jspecify.annotations.Nullable;

/**
 * Leave to make one call, from {@link CircuitBreaker#tryAcquire()}. Report how the call ended, from any thread: give
 * your own verdict with {@link #success}, {@link #failure} or {@link #ignore}, or have the breaker's settings judge with
 * {@link #returned} or {@link #threw}. Only the first report counts, so {@code ignore()} is safe in a {@code finally}.
 */
public final class Permit {
    private static final AtomicReferenceFieldUpdater<Permit, Ticket> TICKET =
            AtomicReferenceFieldUpdater.newUpdater(Permit.class, Ticket.class, "ticket");

    private final StateMachine machine;
    private long start;
    /** Taken by the first report. */
    @SuppressWarnings("UnusedVariable") // Read through TICKET.
    private volatile @Nullable Ticket ticket;

    Permit(StateMachine machine, Ticket ticket, long start) {
        this.machine = machine;
        this.start = start;
        // An ordered store: a volatile one would cost a fence on every call.
        TICKET.lazySet(this, ticket);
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
        report(machine.service.classification.ofResult(machine.config(), result), result);
    }

    /**
     * Counts a call that threw, as {@code execute} would.
     *
     * @return whether a catch-all fallback should answer: true for a failure and for another breaker's refusal
     */
    public boolean threw(Throwable thrown) {
        Outcome outcome = machine.service.classification.ofException(machine.config(), thrown);
        report(outcome, thrown);
        return outcome.callsForFallback();
    }

    /**
     * Says that a stream has delivered its first item. That ends its timing, and is a probe's success. Report the
     * stream's end afterwards, as usual.
     */
    public void responded() {
        Ticket taken = TICKET.getAndSet(this, null);
        if (taken != null) {
            Ticket rest = taken.responded(start);
            start = Ticket.UNTIMED;
            ticket = rest;
        }
    }

    private void report(Outcome outcome, @Nullable Object evidence) {
        Ticket taken = TICKET.getAndSet(this, null);
        if (taken != null) {
            machine.end(taken, start, outcome, evidence);
        }
    }
}
