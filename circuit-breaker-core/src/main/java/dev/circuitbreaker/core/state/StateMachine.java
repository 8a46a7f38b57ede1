package dev.circuitbreaker.core.state;

import static java.util.Objects.requireNonNullElseGet;

import dev.circuitbreaker.core.CallKind;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.core.CircuitBreakerException.Kind;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.Ending;
import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.rules.CallWatcher;
import dev.circuitbreaker.core.rules.Verdict;
import dev.circuitbreaker.core.util.Causes;
import dev.circuitbreaker.core.util.Clock;
import java.util.Optional;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/**
 * One breaker: it admits calls and counts their outcomes. {@link Lifecycle} makes the changes of phase that follow.
 *
 * <p><b>One way in.</b> {@link #admit} gives an {@link Admission} or a {@link Refusal}. A closed or waiting phase answers with
 * no lock. A recovering one has slots, which the lock guards.
 *
 * <p><b>One way out.</b> {@link #end} gives the slot back, and {@link #count} takes the outcome to the totals and to the
 * rule of the phase that admitted the call. If that phase is over, its rule gives no verdict, though it still hears of the
 * answer: the adaptive rule tells a slow service from a queue by how late such answers come.
 *
 * <p><b>The fast path.</b> Nearly always, one more success would change nothing in a closed phase's rule. A call that finds
 * the phase at rest, before and after, only adds to the total, unless the rule has timed it. Under the plainest settings it need not even ask.
 *
 * <p><b>Accepted races.</b> A closed phase's verdict and the transition are two steps: between them, calls are admitted,
 * reads say closed, and a success cannot undo the verdict. A wait starts at a reading of the clock taken before the phase
 * is published, so it can be short by as long as that thread stalls. A failure on a key that is dropped at that moment is
 * not held against its successor. A snapshot's totals are read one by one, so they may be a few calls apart.
 */
public final class StateMachine extends Lifecycle {

    /** For a key, the name's own breaker. */
    private final @Nullable StateMachine parent;

    /** The group's, kept here because each step to it shows in the cost of a call. */
    private final LongAdder successes = group.totals.successes;

    /** For {@code max-concurrent-calls}. A call that began while that was off has none. */
    final Slots slots = new Slots();

    volatile boolean failedLast;
    private volatile long recoveries;

    public StateMachine(BreakerGroup group) {
        super(group, null);
        this.parent = null;
    }

    StateMachine(StateMachine parent, String key) {
        super(parent.group, key);
        this.parent = parent;
    }

    /** Returns the admission of a call that need not ask for one, or null. */
    public @Nullable Admission fastPath() {
        Revision followed = revision;
        return !followed.countsInFlight && !followed.replaced ? fastPath : null;
    }

    private @Nullable Closed atRest() {
        return revision.replaced ? null : fastPath;
    }

    /** Brings the breaker up to date for a call, and returns the call's start, if anything will need that. */
    public long arrive() {
        return atRest() != null ? startOfCall(Clock.UNREAD) : arriveInFull();
    }

    private long arriveInFull() {
        long now = advance();
        if (announce()) {
            // The call is not to blame for the listeners' time.
            now = advance();
        }
        return startOfCall(now);
    }

    private long startOfCall(long now) {
        return phase instanceof Closed closed && !closed.timesCalls() ? Clock.UNREAD : group.clock.orNow(now);
    }

    /** Answers a call that has just {@linkplain #arrive arrived}. */
    public Admission admit(long start) {
        Admission resting = start == Clock.UNREAD && waiters == null && revision.maxCalls == 0 ? atRest() : null;
        return resting != null ? resting : admitInFull(start);
    }

    private Admission admitInFull(long start) {
        Admission admission = ask(start);
        while (admission == null) {
            admission = ask(arrive());
        }
        WaitQueue queue = waiters;
        if (queue != null) {
            queue.share.onForeground(!(admission instanceof Refusal refused && refused.kind == Kind.LIMIT));
        }
        if (admission instanceof Refusal refusal) {
            return Exemption.applies() ? Admission.UNCOUNTED : refuse(refusal, start);
        }
        return admission;
    }

    /** Counts a refusal, and returns what the call gets. */
    Admission refuse(Refusal refusal, long reading) {
        boolean enforced = enforces(refusal);
        if (enforced) {
            Refusals.note(this, refusal, group.clock.orNow(reading));
        }
        (enforced ? group.totals.rejected : group.totals.wouldReject).increment();
        return enforced ? refusal : Admission.UNCOUNTED;
    }

    public WaitQueue queue() {
        WaitQueue queue = waiters;
        if (queue != null) {
            return queue;
        }
        synchronized (this) {
            queue = requireNonNullElseGet(waiters, () -> new WaitQueue(this));
            waiters = queue;
            return queue;
        }
    }

    /** Answers a call from the queue. It counts and announces nothing. */
    WaitQueue.Answer askQuietly() {
        while (true) {
            long start = startOfCall(advance());
            Admission admission = ask(start);
            if (admission != null) {
                return new WaitQueue.Answer(admission, admission.begin(start));
            }
        }
    }

    /** Tells the rule of a call that has to wait, as of a refusal, and returns what holds the call up. */
    synchronized Refusal noteDemand() {
        long now = group.clock.orNow(advance());
        phase.onRefusal(now);
        return refusalBy(phase, now).orElse(Refusal.limit(phase.state));
    }

    /** Returns whether this thread is inside a call whose slot it can share. */
    boolean sharesSlot() {
        return Nesting.hasSlotOf(slots)
                || (phase instanceof Recovering recovering && Nesting.hasSlotOf(recovering.calls.slots));
    }

    /** Returns how often a success has followed a failure. */
    public long recoveries() {
        return recoveries;
    }

    public boolean countsInFlight() {
        return group.revision.countsInFlight;
    }

    /** Returns {@code max-wait}, or zero. */
    public long maxWaitNanos() {
        return group.revision.maxWaitNanos;
    }

    /** Returns the current phase's answer, or null if that phase turns out to be over. */
    private @Nullable Admission ask(long start) {
        Phase current = phase;
        if (current instanceof Closed closed) {
            // A call that the limit refuses is no news for the rule.
            Verdict verdict = start == Clock.UNREAD || isFull() ? null : closed.onArrival(start);
            if (verdict == null) {
                return decide(closed, start);
            }
            follow(closed, verdict, Outcome.FAILURE, start);
            return null;
        }
        if (!(current instanceof Recovering)) {
            long now = group.clock.orNow(start);
            return now < current.dueAt() ? decide(current, now) : null;
        }
        synchronized (this) {
            long now = group.clock.now();
            if (current != phase || now >= current.dueAt()) {
                return null;
            }
            Verdict verdict = current.onArrival(now);
            if (verdict == null) {
                return decide(current, now);
            }
            follow(current, verdict, Outcome.IGNORED, now);
            return null;
        }
    }

    /** The one place where limits are enforced. The phase answers first, so a call that it refuses never takes a slot. */
    private Admission decide(Phase current, long now) {
        Refusal refusal = refusalOfPhase(current, now);
        if (refusal != null) {
            current.onRefusal(now);
            return refusal;
        }
        int maxCalls = revision.maxCalls;
        if (maxCalls == 0 || Nesting.hasSlotOf(slots)) {
            return current.admit(now);
        }
        if (!slots.tryTake(current instanceof Held ? Integer.MAX_VALUE : maxCalls)) {
            return Refusal.limit(current.state);
        }
        return slots.keptBy(current.admit(now));
    }

    private static @Nullable Refusal refusalOfPhase(Phase current, long now) {
        Refusal refusal = current.refusal(now);
        if (!(current instanceof Recovering recovering)) {
            return refusal;
        }
        Slots own = recovering.calls.slots;
        if (Nesting.hasSlotOf(own)) {
            return null;
        }
        return refusal != null || own.taken() < recovering.recovery.slots() ? refusal : recovering.lackOfSlots();
    }

    private boolean isFull() {
        int maxCalls = revision.maxCalls;
        return maxCalls > 0 && !slots.haveRoom(maxCalls);
    }

    /** Returns what {@link #decide} would refuse a call with, in either mode. */
    Optional<Refusal> refusalBy(Phase seen, long now) {
        Refusal refusal = seen instanceof Closed ? null : refusalOfPhase(seen, group.clock.orNow(now));
        return refusal == null && !(seen instanceof Held) && isFull()
                ? Optional.of(Refusal.limit(seen.state))
                : Optional.ofNullable(refusal);
    }

    public CircuitState state() {
        return current().state;
    }

    /** Returns what a call would be refused with right now, or null. Takes no slot. */
    public @Nullable Refusal peek() {
        return fastPath() != null
                ? null
                : read(this::refusalBy).filter(this::enforces).orElse(null);
    }

    boolean enforces(Refusal refusal) {
        return refusal.kind == Kind.FORCED || enforces();
    }

    public boolean enforces() {
        return group.config().mode() == CircuitBreakerConfig.Mode.ENFORCE;
    }

    /** Returns {@code call-timeout}, or zero. */
    public long timeoutNanos() {
        return revision.timeoutNanos;
    }

    public Outcome classify(Ending ending, CallKind kind) {
        if (ending instanceof Ending.Threw threw) {
            return group.classification.ofException(group.config(), threw.thrown(), kind);
        }
        if (ending instanceof Ending.Returned returned) {
            return classify(returned.value());
        }
        return ending == Ending.Known.SUCCEEDED ? Outcome.SUCCESS : Outcome.IGNORED;
    }

    public Outcome classify(@Nullable Object result) {
        Revision latest = group.revision;
        return latest.judgesResults ? group.classification.ofResult(latest.recordResult, result) : Outcome.SUCCESS;
    }

    /** Takes the end of an admitted call. Its caller sees to it that this happens once. */
    public void end(Admission admission, long start, Outcome outcome, Ending ending) {
        Admission resting = outcome == Outcome.SUCCESS ? atRest() : null;
        if (admission == resting) {
            successes.increment();
        } else if (admission instanceof Slots.Kept kept && kept.admission == resting) {
            successes.increment();
            slots.giveBack();
            serveWaiters();
        } else {
            endInFull(admission, start, outcome, ending);
        }
    }

    private void endInFull(Admission given, long start, Outcome outcome, Ending ending) {
        Admission admission = given instanceof Slots.Kept kept ? kept.admission : given;
        boolean succeeded;
        try {
            succeeded = leave(admission, start, outcome, ending);
        } finally {
            if (admission != given) {
                slots.giveBack();
            }
        }
        announce();
        if (parent != null && succeeded && parent.awaitsKeys()) {
            parent.keySucceeded();
        }
    }

    /**
     * Takes a stream's first item, and returns the admission for its end, which is not timed. A half-open phase gets its
     * slot back here, since its rule goes by the time to an answer. One of {@code max-concurrent-calls} is kept to the end.
     */
    public Admission responded(Admission admission, long start) {
        if (admission instanceof Slots.Kept kept) {
            return slots.keptBy(responded(kept.admission, start));
        }
        long now = advance();
        if (admission.phase() instanceof Closed closed && !isSlow(admission, start, now)) {
            tellWatcher(admission, Outcome.SUCCESS, Ending.Known.SUCCEEDED, start, now);
            return admission.leave() ? closed : Admission.UNCOUNTED;
        }
        if (admission instanceof Held) {
            return admission;
        }
        end(admission, start, Outcome.SUCCESS, Ending.Known.SUCCEEDED);
        return Admission.UNCOUNTED;
    }

    /** Counts a running call as a failure, and returns the admission for its end. Announces nothing. */
    public Admission timedOut(Admission admission, long start, Ending ending) {
        if (admission instanceof Slots.Kept kept) {
            return slots.keptBy(timedOut(kept.admission, start, ending));
        }
        leave(admission, start, Outcome.FAILURE, ending);
        return Admission.UNCOUNTED;
    }

    /** Returns whether the call counted as a success in the phase that admitted it. */
    private boolean leave(Admission admission, long start, Outcome outcome, Ending ending) {
        Phase origin = admission.phase();
        if (!(origin instanceof Recovering)) {
            return origin != null && leave(admission, origin, start, outcome, ending);
        }
        // In one step, or another call could take the slot of a probe that is about to open the breaker.
        synchronized (this) {
            return leave(admission, origin, start, outcome, ending);
        }
    }

    private boolean leave(Admission admission, Phase origin, long start, Outcome outcome, Ending ending) {
        long now = advance();
        if (origin instanceof Recovering) {
            now = group.clock.orNow(now);
        }
        boolean uncounted = admission.leave();
        boolean slow = !outcome.isFailure() && isSlow(admission, start, now);
        if (!uncounted || slow) {
            tellWatcher(admission, Outcome.IGNORED, Ending.Known.UNRELATED, start, now);
        } else {
            tellWatcher(admission, forRule(origin, outcome, ending), ending, start, now);
        }
        if (!uncounted) {
            return false;
        }
        boolean succeeded = outcome == Outcome.SUCCESS && !slow && origin == phase;
        count(origin, slow ? Outcome.FAILURE : outcome, slow ? Ending.Known.SLOW : ending, now);
        return succeeded;
    }

    private void tellWatcher(Admission admission, Outcome outcome, Ending ending, long start, long now) {
        CallWatcher watcher = admission.watcher();
        if (watcher != null) {
            watcher.onEnd(outcome, ending, start, group.clock.orNow(now));
        }
    }

    /** A probe that needs a second slot from another thread would otherwise keep the breaker from ever closing. */
    private Outcome forRule(Phase origin, Outcome outcome, Ending ending) {
        return origin instanceof Recovering
                        && ending instanceof Ending.Threw threw
                        && Causes.any(threw.thrown(), cause -> isOwnRefusal(cause, origin.state))
                ? Outcome.SUCCESS
                : outcome;
    }

    private boolean isSlow(Admission admission, long start, long now) {
        long threshold = admission.slowAfter();
        return threshold != Clock.NEVER && start != Clock.UNREAD && group.clock.orNow(now) - start > threshold;
    }

    @Override
    void count(Phase admitter, Outcome outcome, Ending ending, long now) {
        group.totals.count(outcome, ending);
        noteOutcome(outcome);
        Phase origin = admitter.judgeGiven(phase);
        // A quota that background work has used up must not open the breaker on the calls that it has harmed.
        boolean excused = slowsBackground(outcome) && origin instanceof Closed && enforces();
        if (origin == null) {
            return;
        }
        if (ending == Ending.Known.SLOW) {
            origin.onSlowCall(group.clock.orNow(now));
        }
        Verdict verdict = origin.judge(excused ? Outcome.IGNORED : forRule(origin, outcome, ending), now);
        if (origin instanceof Closed closed && (outcome.isFailure() || (fastPath == null && closed.isAtRest()))) {
            updateFastPath(closed);
        }
        if (verdict != null) {
            follow(origin, ending == Ending.Known.SLOW ? bySlowCalls(origin, verdict) : verdict, outcome, now);
        }
    }

    /** The first success after a failure never takes the fast path, so it is seen here. */
    @SuppressWarnings("NonAtomicVolatileUpdate") // Readers only ask whether it has changed.
    private void noteOutcome(Outcome outcome) {
        WaitQueue queue = waiters;
        if (queue != null && outcome == Outcome.SUCCESS && queue.share.isPacing()) {
            queue.share.onSuccess(group.clock.now());
        }
        if (outcome.isFailure()) {
            failedLast = true;
        } else if (failedLast && outcome == Outcome.SUCCESS) {
            failedLast = false;
            recoveries++;
        }
    }

    private boolean slowsBackground(Outcome outcome) {
        WaitQueue queue = waiters;
        return queue != null
                && outcome.isFailure()
                && outcome != Outcome.FAILURE
                && queue.share.onThrottled(false, outcome.retryAfter(), group.clock.now());
    }

    /** Sends every call through the queue's checks again, until a success finds no need. */
    synchronized void leaveFastPath() {
        fastPath = null;
    }

    private static Verdict bySlowCalls(Phase origin, Verdict verdict) {
        return new Verdict(
                verdict.to(),
                origin instanceof Closed ? verdict.reason() + ", counting slow calls" : "a probe was too slow");
    }

    private boolean isOwnRefusal(Throwable cause, CircuitState state) {
        return cause instanceof CircuitBreakerException refusal
                && refusal.getState() == state
                && refusal.getServiceName().equals(group.name)
                && refusal.getKey().equals(Optional.ofNullable(key));
    }

    /** Runs once the rule has the outcome. Then, thanks to the lock, a stale success cannot enable the fast path again. */
    private synchronized void updateFastPath(Closed closed) {
        WaitQueue queue = waiters;
        boolean needsSuccesses = failedLast
                || hasEventsWaiting()
                || (queue != null && queue.share.isPacing())
                || (parent != null && parent.awaitsKeys());
        fastPath = closed == phase && closed.isAtRest() && !needsSuccesses ? closed : null;
    }

    /** After a hold, a name whose calls all carry keys gets no probe of its own. Their successes stand in. */
    private boolean awaitsKeys() {
        Phase current = phase;
        return current instanceof Recovering probing
                ? probing.followsHold
                : current instanceof Held && current.state == CircuitState.OPEN && current.dueAt() != Clock.NEVER;
    }

    private void keySucceeded() {
        synchronized (this) {
            long now = group.clock.orNow(advance());
            Phase current = phase;
            Verdict verdict =
                    current instanceof Recovering && awaitsKeys() ? current.judge(Outcome.SUCCESS, now) : null;
            if (verdict != null) {
                follow(current, verdict, Outcome.SUCCESS, now);
            }
        }
        announce();
    }
}
