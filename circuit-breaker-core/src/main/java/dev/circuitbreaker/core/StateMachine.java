package dev.circuitbreaker.core;

import java.time.Instant;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The one place where a breaker changes phase.
 *
 * <p><b>Phases.</b> One volatile field holds the current {@link Phase}. A healthy call reads it, and a refusal by an
 * open phase reads it and the clock; neither takes a lock. Transitions and probe slots take this object's monitor,
 * which is never held while users' code runs, the ticker aside.
 *
 * <p><b>Tickets.</b> An admitted call reports to the {@link Ticket} of the phase that admitted it, and {@link #change}
 * acts only for the current phase. So a late outcome reaches the totals and nothing else.
 *
 * <p><b>Commands.</b> They are written to the name's {@link Terms}, and every way in first checks that it has seen them.
 *
 * <p><b>Order of events.</b> A transition queues its announcement under the lock; the {@link Announcer} delivers after
 * the lock is released. A caller that ends the open phase announces that before it competes for a slot.
 *
 * <p><b>Accepted races.</b> A rule's verdict and the transition are two steps, and calls that arrive between them are
 * admitted. A snapshot's totals are read one by one, so they may be a few calls apart.
 */
final class StateMachine {
    /** What would be lost by dropping a keyed breaker. */
    enum Worth {
        CLOSED,
        ABANDONED,
        NEEDED
    }

    final Service service;
    private final @Nullable String key;
    /** Written after the phase that follows from it, so whoever sees new terms sees that phase too. */
    private volatile Terms terms;

    private volatile Phase phase;
    private @Nullable Habits habits;

    StateMachine(Service service, @Nullable String key) {
        this.service = service;
        this.key = key;
        this.terms = service.terms;
        Terms.Order order = terms.order;
        this.phase = order != null && order.isHolding() ? order.phaseFor(this) : new Closed(this, "started");
    }

    CircuitBreakerConfig config() {
        return service.terms.config;
    }

    long now() {
        return service.ticker.nanos();
    }

    /** Made when the adaptive rule first needs them. */
    synchronized Habits habits() {
        if (habits == null) {
            habits = new Habits(now());
        }
        return habits;
    }

    /** Reads the clock only if the next call is to be timed. The caller keeps the reading, so nothing is allocated. */
    long start() {
        return phase instanceof Closed closed && closed.timesNextCall() ? now() : Ticket.UNTIMED;
    }

    Admission admit(long start) {
        Admission admission = terms == service.terms && phase instanceof Closed closed ? closed.admit(start) : null;
        return admission != null ? admission : admitOrRefuse(start);
    }

    private Admission admitOrRefuse(long start) {
        Admission admission = latest().admit(start);
        while (admission == null) {
            // Listeners may have run since the reading was taken.
            admission = latest().admit(Ticket.UNTIMED);
        }
        if (admission instanceof Refusal) {
            service.totals.rejected.increment();
        }
        return admission;
    }

    void returned(Ticket ticket, long start, @Nullable Object result) {
        end(ticket, start, service.classification.ofResult(config(), result), result);
    }

    /** Returns whether a catch-all fallback should answer. */
    boolean threw(Ticket ticket, long start, Throwable thrown) {
        Outcome outcome = service.classification.ofException(config(), thrown);
        end(ticket, start, outcome, thrown);
        return outcome.callsForFallback();
    }

    void end(Ticket ticket, long start, Outcome outcome, @Nullable Object evidence) {
        if (outcome.isFailure() && evidence != null) {
            service.totals.lastFailure = evidence.getClass().getName();
        }
        ticket.end(start, outcome);
    }

    /** Returns the phase, brought up to the present. */
    Phase current() {
        Phase seen;
        do {
            seen = latest();
            seen.notice();
        } while (seen != phase);
        return seen;
    }

    private Phase latest() {
        if (terms != service.terms) {
            update(() -> null);
        }
        return phase;
    }

    boolean isIn(Phase candidate) {
        return phase == candidate;
    }

    /** If {@code from} is still current, runs the step under the lock and enters the phase that it returns, if any. */
    void change(Phase from, Supplier<@Nullable Phase> step) {
        update(() -> isIn(from) ? step.get() : null);
    }

    /** Runs the step under the lock, and enters the phase that it returns, if any. */
    void update(Supplier<@Nullable Phase> step) {
        boolean changed;
        synchronized (this) {
            Phase before = phase;
            followTerms();
            Phase next = step.get();
            if (next != null) {
                enter(next);
            }
            followTerms();
            changed = phase != before;
        }
        if (changed) {
            service.announcer.deliver();
        }
    }

    /** A name's own breaker passes the order on to all its keys; a key keeps it to itself. */
    void order(Terms.Order order) {
        current();
        update(() -> {
            if (key != null) {
                return order.phaseFor(this);
            }
            service.terms = new Terms(config(), order);
            return null;
        });
    }

    /** Announces nothing, so that it can run under the lock of {@link Keys}. */
    synchronized Worth worth() {
        followTerms();
        if (phase.isForced()) {
            return Worth.NEEDED;
        }
        return phase instanceof Closed ? Worth.CLOSED : phase.isAbandoned(now()) ? Worth.ABANDONED : Worth.NEEDED;
    }

    private void followTerms() {
        Terms latest = service.terms;
        Terms.Order order = latest.order;
        if (order != null && order != terms.order) {
            enter(order.phaseFor(this));
        }
        terms = latest;
    }

    private void enter(Phase next) {
        CircuitState from = phase.state();
        boolean probing = next instanceof HalfOpen || (next instanceof Open && phase instanceof HalfOpen);
        phase = next;
        if (from != next.state()) {
            service.totals.countTransition(next.state());
        }
        service.announcer.enqueue(new Transition(
                service.name,
                Optional.ofNullable(key),
                from,
                next.state(),
                next.reason,
                Instant.ofEpochMilli(next.sinceMillis),
                key != null || (probing && config().isAdaptive())));
    }
}
