package dev.circuitbreaker.core;

import java.time.Instant;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The one place where a breaker changes phase.
 *
 * <p><b>Phases.</b> One volatile field holds the current {@link Phase}. A healthy call reads it, and a refusal by an
 * open phase reads it and the clock; neither takes a lock. Transitions and probe slots take this object's monitor,
 * which is never held while users' code runs, the ticker included.
 *
 * <p><b>Tickets.</b> An admitted call reports to the {@link Ticket} of the phase that admitted it, and {@link #change}
 * acts only for the current phase. So a late outcome reaches the totals and nothing else.
 *
 * <p><b>Order of events.</b> A transition queues its announcement under the lock; the {@link Announcer} delivers after
 * the lock is released. A caller that ends the open phase announces that before it competes for a slot.
 *
 * <p><b>Accepted races.</b> A rule's verdict and the transition are two steps, and calls that arrive between them are
 * admitted. A snapshot's totals are read one by one, so they may be a few calls apart.
 */
final class StateMachine {
    final Service service;
    private volatile Phase phase;

    StateMachine(Service service) {
        this.service = service;
        this.phase = new Closed(this, "started");
    }

    CircuitBreakerConfig config() {
        return service.config;
    }

    long now() {
        return service.ticker.nanos();
    }

    Admission admit() {
        return phase instanceof Closed closed ? closed.admit() : admitOrRefuse();
    }

    private Admission admitOrRefuse() {
        Admission admission;
        do {
            admission = phase.admit();
        } while (admission == null);
        if (admission instanceof Refusal) {
            service.totals.rejected.increment();
        }
        return admission;
    }

    void returned(Ticket ticket, @Nullable Object result) {
        end(ticket, service.classification.ofResult(result), result);
    }

    /** Returns whether a catch-all fallback should answer. */
    boolean threw(Ticket ticket, Throwable thrown) {
        Outcome outcome = service.classification.ofException(config(), thrown);
        end(ticket, outcome, thrown);
        return outcome.isFailure() || outcome == Outcome.REFUSED_FURTHER_IN;
    }

    void end(Ticket ticket, Outcome outcome, @Nullable Object evidence) {
        if (outcome.isFailure() && evidence != null) {
            service.totals.lastFailure = evidence.getClass().getName();
        }
        ticket.end(outcome);
    }

    /** Returns the phase, brought up to the present. */
    Phase current() {
        Phase seen;
        do {
            seen = phase;
            seen.notice();
        } while (seen != phase);
        return seen;
    }

    boolean isIn(Phase candidate) {
        return phase == candidate;
    }

    /** If {@code from} is still current, runs the step under the lock and enters the phase that it returns, if any. */
    void change(Phase from, Supplier<@Nullable Phase> step) {
        synchronized (this) {
            Phase next = isIn(from) ? step.get() : null;
            if (next == null) {
                return;
            }
            enter(next);
        }
        service.announcer.deliver();
    }

    void force(CircuitState state) {
        current();
        synchronized (this) {
            enter(state == CircuitState.OPEN ? Open.forced(this, "forced open") : new Closed(this, "forced closed"));
        }
        service.announcer.deliver();
    }

    private void enter(Phase next) {
        CircuitState from = phase.state();
        phase = next;
        if (from != next.state()) {
            service.totals.countTransition(next.state());
        }
        service.announcer.enqueue(
                new Transition(service.name, from, next.state(), next.reason, Instant.ofEpochMilli(next.sinceMillis)));
    }
}
