package dev.circuitbreaker.core;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The one place where a breaker changes phase.
 *
 * <p><b>Phases.</b> One volatile field holds the current {@link Phase}. A healthy call reads it, and a refusal by an
 * open phase reads it and the clock; neither takes a lock. Transitions and probe slots take this object's monitor,
 * which is never held while users' code runs, the ticker aside.
 *
 * <p><b>Calm.</b> Nearly always, a closed phase times no call and one more success would change nothing in its rule. A
 * call that finds it so, before and after, only adds to the total, which halves its cost.
 *
 * <p><b>Tickets.</b> An admitted call reports to the {@link Ticket} of the phase that admitted it, and {@link #change}
 * acts only for the current phase. So a late outcome reaches the totals and nothing else.
 *
 * <p><b>Commands.</b> They are written to the name's {@link Terms}, and every way in first checks that it has seen them.
 *
 * <p><b>Order of events.</b> A transition queues its announcement under the lock; the {@link Announcer} delivers after
 * the lock is released. A caller that ends the open phase announces that before it competes for a slot.
 *
 * <p><b>Accepted races.</b> A rule's verdict and the transition are two steps: between them, calls are admitted, reads
 * say closed, and a success cannot undo the verdict. A phase reads the clock just before it is published, so a wait can
 * be short by as long as that thread stalls. A failure on a key that is dropped at that moment is not held against its
 * successor. A snapshot's totals are read one by one, so they may be a few calls apart.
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
    private volatile @Nullable Closed calm;
    private @Nullable Habits habits;

    StateMachine(Service service, @Nullable String key) {
        this.service = service;
        this.key = key;
        this.terms = service.terms;
        Order order = terms.order;
        this.phase = order != null && order.left(now()) > 0 ? order.phaseFor(this) : new Closed(this, "started");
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

    /** Returns the closed phase if it is calm, so that a call need not ask it. */
    @Nullable
    Closed calm() {
        return terms.replaced ? null : calm;
    }

    boolean isCalm() {
        return calm != null;
    }

    /** Begins a calm, if the phase is still current and at rest. */
    void settle(Closed closed) {
        if (calm == null && !terms.judgesResults && closed.isAtRest()) {
            synchronized (this) {
                if (isIn(closed) && !terms.judgesResults && closed.isAtRest()) {
                    calm = closed;
                }
            }
        }
    }

    /** Ends any calm. Call it once the rule has the failure: then, thanks to the lock, no calm begins on older news. */
    synchronized void disturb() {
        calm = null;
    }

    /** Answers a call, which has taken the {@link Phase#start} of the latest phase. */
    Admission admit(long start) {
        Admission admission = latest().admit(start);
        while (admission == null) {
            // Listeners may have run since the reading was taken.
            admission = latest().admit(Ticket.UNTIMED);
        }
        if (!(admission instanceof Refusal refusal)) {
            return admission;
        }
        boolean enforced = enforces(refusal);
        (enforced ? service.totals.rejected : service.totals.wouldReject).increment();
        return enforced ? refusal : Ticket.UNCOUNTED;
    }

    /** Returns what a call would be refused with right now, or null. Takes no slot. */
    @Nullable
    Refusal peek() {
        Phase seen = latest();
        // An open phase that refuses has nothing to notice, which saves a reading of the clock.
        Refusal refusal = seen instanceof Open ? seen.peek() : null;
        if (refusal == null || seen != phase) {
            do {
                seen = current();
                refusal = seen.peek();
            } while (seen != phase);
        }
        return refusal != null && enforces(refusal) ? refusal : null;
    }

    private boolean enforces(Refusal refusal) {
        return refusal.byHand() || config().mode() == CircuitBreakerConfig.Mode.ENFORCE;
    }

    void returned(Ticket ticket, long start, @Nullable Object result) {
        end(
                ticket,
                start,
                service.terms.judgesResults ? service.classification.ofResult(config(), result) : Outcome.SUCCESS,
                result);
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

    /** Returns the phase, once it follows the name's latest terms. */
    Phase latest() {
        if (terms.replaced) {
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

    /** A name's own breaker passes the command on to all its keys; a key keeps it to itself. */
    void apply(Command command) {
        current();
        update(() -> {
            Order order = new Order(command, now());
            if (key != null) {
                return order.phaseFor(this);
            }
            service.amend(null, order);
            return null;
        });
    }

    /** Announces nothing, so that it can run under the lock of {@link Keys}. */
    synchronized Worth worth() {
        followTerms();
        // A new key would take on its name's hold, but not a hold of its own.
        boolean ownHold = phase instanceof Held held && held.order != terms.order && held.order.left(now()) > 0;
        if (phase.state() == CircuitState.CLOSED && !ownHold) {
            return Worth.CLOSED;
        }
        return phase.isAbandoned(now()) ? Worth.ABANDONED : Worth.NEEDED;
    }

    private void followTerms() {
        Terms latest = service.terms;
        Order order = latest.order;
        if (order != null && order != terms.order) {
            enter(order.phaseFor(this));
        } else if (latest != terms) {
            calm = null;
            phase.reconfigure(terms.config, latest.config);
        }
        terms = latest;
    }

    private void enter(Phase next) {
        Transition transition = Transition.between(phase, next, key);
        calm = null;
        phase = next;
        if (transition.from() != transition.to()) {
            service.totals.countTransition(transition.to());
        }
        if (key == null) {
            service.history = History.with(transition, service.history);
        }
        service.announcer.enqueue(transition);
    }
}
