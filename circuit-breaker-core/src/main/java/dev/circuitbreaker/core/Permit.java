package dev.circuitbreaker.core;

import java.util.concurrent.CompletableFuture;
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
    private final long start;
    /** Taken by the first report. */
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
        Ticket first = ticket;
        if (first != null && !(first instanceof RestOfStream)) {
            RestOfStream rest = new RestOfStream();
            if (TICKET.compareAndSet(this, first, rest)) {
                rest.ticket.complete(first.responded(start));
            }
        }
    }

    private void report(Outcome outcome, @Nullable Object evidence) {
        Ticket taken = TICKET.getAndSet(this, null);
        if (taken != null) {
            machine.end(taken, start, outcome, evidence);
        }
    }

    /** Stands in from before the first item is counted, so that a report from another thread waits its turn, unblocked. */
    private static final class RestOfStream implements Ticket {
        final CompletableFuture<@Nullable Ticket> ticket = new CompletableFuture<>();

        @Override
        @SuppressWarnings("FutureReturnValueIgnored") // Tickets do not throw.
        public void end(long start, Outcome outcome) {
            ticket.thenAccept(rest -> {
                if (rest != null) {
                    rest.end(UNTIMED, outcome);
                }
            });
        }
    }
}
