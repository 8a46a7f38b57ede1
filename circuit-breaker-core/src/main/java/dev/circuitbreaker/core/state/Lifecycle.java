package dev.circuitbreaker.core.state;

import static java.util.Objects.requireNonNullElseGet;

import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.Command;
import dev.circuitbreaker.core.Ending;
import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.rules.RecoveryRule;
import dev.circuitbreaker.core.rules.Rules;
import dev.circuitbreaker.core.rules.Verdict;
import dev.circuitbreaker.core.util.Clock;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * The one place where a breaker changes phase: on a rule's verdict, a command, new settings or the passing of time.
 *
 * <p>One volatile field holds the current {@link Phase}, so reading it takes no lock. Every change takes this object's
 * monitor, which is never held while users' code runs, the ticker aside. A change queues its event under the lock, and
 * {@link #announce} delivers it after.
 *
 * <p>What time brings is dated to when it fell due, however much later a call or a read notices it. So
 * reading changes no decision. An alarm does the noticing only if there are listeners or waiting calls.
 */
public abstract class Lifecycle {
    public final BreakerGroup group;
    public final @Nullable String key;

    /** Written after the phase that follows from it, so whoever sees a revision sees that phase too. */
    volatile Revision revision;

    volatile Phase phase;
    /** The closed phase, while a success would change nothing but the total. */
    volatile @Nullable Closed fastPath;

    private final Rules rules;
    /** Made at the first change, since most keys never have one. */
    private volatile @Nullable EventQueue events;

    /** Made for the first call that may wait. */
    volatile @Nullable WaitQueue waiters;

    private @Nullable WakeUp wakeUp;

    Lifecycle(BreakerGroup group, @Nullable String key) {
        this.group = group;
        this.key = key;
        this.revision = group.revision;
        this.rules = new Rules(revision.config, group.clock);
        ActiveHold hold = revision.hold;
        long now = group.clock.now();
        boolean held = hold != null && now < hold.endsAt;
        this.phase = hold != null && held ? new Held(hold) : new Closed(rules, "started", now);
        phase.sinceMillis = hold != null && held ? hold.givenMillis : System.currentTimeMillis();
        phase.troubleMillis = phase.sinceMillis;
    }

    /** Counts an outcome, and acts on the verdict if {@code origin} is still the current phase. */
    abstract void count(Phase origin, Outcome outcome, Ending ending, long now);

    /** Forces or holds it. A name's own breaker passes the command on to all its keys; a key keeps it to itself. */
    public void apply(Command command) {
        synchronized (this) {
            long now = group.clock.now();
            catchUp(now);
            ActiveHold hold = new ActiveHold(command, now);
            if (key == null) {
                group.revise(null, hold);
                catchUp(now);
            } else {
                obey(hold);
            }
        }
        announce();
        group.queues.forEach(WaitQueue::serve);
    }

    /** Changes the settings of the name and all its keys. */
    public void reconfigure(CircuitBreakerConfig config) {
        group.revise(config, null);
        advance();
        group.tellFollowers();
        announce();
        group.queues.forEach(WaitQueue::serve);
    }

    /** Serves waiting calls, delivers a few events, and returns whether there were any of those. Call it with no lock held. */
    public boolean announce() {
        serveWaiters();
        EventQueue queue = events;
        return queue != null && queue.deliver();
    }

    void serveWaiters() {
        WaitQueue queue = waiters;
        if (queue != null) {
            queue.serve();
        }
    }

    boolean hasWaiters() {
        WaitQueue queue = waiters;
        return queue != null && !queue.isEmpty();
    }

    /** Sets the alarm for the end of a wait or a hold, if anybody would miss it. */
    void wakeWhenDue() {
        Phase current = phase;
        long dueAt = current.dueAt();
        boolean heard = !group.stopped
                && !group.listeners.isEmpty()
                && (current instanceof Held || current.state == CircuitState.OPEN);
        if (dueAt != Clock.NEVER && (heard || hasWaiters())) {
            wakeIn(Math.max(1, dueAt - group.clock.now()));
        }
    }

    /** Cancels its alarm, unless a call waits for it. */
    public synchronized void cancelWakeUp() {
        if (wakeUp != null && !hasWaiters()) {
            wakeUp.cancel();
        }
    }

    synchronized void wakeIn(long nanos) {
        if (wakeUp == null) {
            wakeUp = new WakeUp(this);
        }
        wakeUp.in(nanos);
    }

    public boolean hasEventsWaiting() {
        EventQueue queue = events;
        return queue != null && !queue.isEmpty();
    }

    /** Brings the phase up to the present, and returns the reading of the clock, if that needed one. Announces nothing. */
    long advance() {
        boolean revised = revision.replaced;
        long dueAt = phase.dueAt();
        if (!revised && dueAt == Clock.NEVER) {
            return Clock.UNREAD;
        }
        long now = group.clock.now();
        if (revised || now >= dueAt) {
            catchUp(now);
        }
        return now;
    }

    /** Returns the present phase, and announces nothing. */
    public Phase current() {
        advance();
        return phase;
    }

    /** Looks at the present phase, and again if it ended meanwhile. The reading of the clock may be unread. */
    <T> T read(BiFunction<Phase, Long, T> reader) {
        Phase seen;
        T answer;
        do {
            long now = advance();
            seen = phase;
            if (seen instanceof Recovering) {
                synchronized (this) {
                    answer = reader.apply(seen, advance());
                }
            } else {
                answer = reader.apply(seen, now);
            }
        } while (seen != phase);
        return answer;
    }

    /** Acts on a verdict of the rule of {@code from}, if that is still the current phase. */
    synchronized void follow(Phase from, Verdict verdict, Outcome last, long reading) {
        if (from != phase) {
            return;
        }
        long at = group.clock.orNow(reading);
        if (verdict.to() == CircuitState.CLOSED) {
            enter(new Closed(rules, verdict.reason(), at));
            return;
        }
        Recovering recovering = from instanceof Recovering it ? it : null;
        RecoveryRule recovery =
                recovering != null ? recovering.recovery : rules.firstRecovery(((Closed) from).rule, at);
        long wait = recovering != null && verdict.to() == CircuitState.HALF_OPEN ? 0 : recovery.nextWait();
        if (wait > 0) {
            String cause = recovering != null ? recovering.cause : verdict.reason();
            String reason = recovering != null ? verdict.reason() + "; it opened after: " + cause : cause;
            enter(new Open(cause, reason, at, wait, Rules.askedWait(last, rules.config()), recovery));
        } else if (recovering != null) {
            enter(recovering.next(verdict, at));
        } else {
            // The way to a limit leads through open, which then ends at once.
            enter(Recovering.open(rules, recovery, verdict.reason(), at));
            passTime(at);
        }
    }

    private synchronized void catchUp(long now) {
        Revision latest = group.revision;
        if (latest != revision) {
            ActiveHold hold = latest.hold == revision.hold ? null : latest.hold;
            passTime(hold == null ? latest.madeAt : hold.givenAt);
            fastPath = null;
            rules.reconfigure(latest.config);
            if (hold == null) {
                phase.reconfigure(rules, latest.countsVersion == revision.countsVersion, latest.madeAt);
            } else {
                obey(hold);
            }
            revision = latest;
        }
        passTime(now);
    }

    private void passTime(long now) {
        for (Phase current = phase; current.dueAt() <= now; current = phase) {
            if (current instanceof Open open) {
                enter(open.next(rules));
            } else if (current instanceof Held held) {
                enter(held.next(rules));
            } else {
                // A closed phase's slow calls all reach the totals, even if the first few end the phase.
                do {
                    takeWhatIsDue(current, current.dueAt());
                } while (current instanceof Closed && current.dueAt() <= now);
            }
        }
    }

    private void takeWhatIsDue(Phase current, long at) {
        if (current.takeSlowCall(at)) {
            count(current, Outcome.FAILURE, Ending.Known.SLOW, at);
            return;
        }
        Verdict verdict = current.onDue(at);
        if (verdict != null) {
            follow(current, verdict, Outcome.IGNORED, at);
        }
    }

    private void obey(ActiveHold hold) {
        // The end of an earlier hold may be weeks away.
        cancelWakeUp();
        enter(
                hold.endsAt > hold.givenAt ? new Held(hold) : new Closed(rules, hold.describe(), hold.givenAt),
                hold.command);
    }

    private void enter(Phase next) {
        enter(next, null);
    }

    private void enter(Phase next, @Nullable Command command) {
        long late = TimeUnit.NANOSECONDS.toMillis(group.clock.now() - next.since);
        long wall = System.currentTimeMillis();
        next.sinceMillis = next instanceof Held held
                ? held.hold.givenMillis
                : Math.min(wall, Math.max(phase.sinceMillis, wall - late));
        next.troubleMillis = phase.state == CircuitState.CLOSED ? next.sinceMillis : phase.troubleMillis;
        Transition transition = Transition.between(phase, next, group, key, command);
        fastPath = null;
        phase = next;
        if (transition.from() != transition.to()) {
            group.totals.countTransition(transition.to());
        }
        if (key == null) {
            group.history = History.with(transition, group.history);
        }
        EventQueue queue = requireNonNullElseGet(events, () -> new EventQueue(group));
        queue.add(transition);
        events = queue;
        wakeWhenDue();
    }
}
