package dev.circuitbreaker.core.engine;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.Command;
import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.rules.Policy;
import dev.circuitbreaker.core.rules.Refusal;
import dev.circuitbreaker.core.rules.Sample;
import dev.circuitbreaker.core.util.Nanos;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/**
 * The state of one name or key. It lets calls in or refuses them, times them, and takes their ends to its {@link Policy}.
 *
 * <p>It has one lock, its own monitor, which guards the policy, the phase, the list of running calls and the calls that wait. Users'
 * code never runs under it, the ticker aside. What has to follow a change, such as a listener or an interrupt, is queued under the
 * lock, and {@link #announce} does it afterwards.
 *
 * <p>The first thing to do under the lock is {@link Timing#catchUp}.
 *
 * <p>Two shortcuts skip the lock: a closed gate with nothing to track, and one that refuses every call.
 */
@SuppressWarnings("ReferenceEquality") // Settings and phases are replaced whole, so a new object means a change.
public final class Gate {
    private static final AtomicLong IDS = new AtomicLong();

    final long id = IDS.incrementAndGet();
    final Service service;
    final @Nullable String key;

    final CallList calls = new CallList();
    final Lifecycle lifecycle;
    final Timing timing;
    private final Handle handle;

    // Most keys never need these.
    private @Nullable Events events;

    @Nullable
    WaitQueue waiters;

    private @Nullable List<Runnable> afterLock;

    /** Whether {@link #announce} has anything to do. */
    volatile boolean hasNews;
    /** The closed phase, for as long as a success would change nothing but the total. */
    volatile @Nullable Phase atRest;

    /** When a call last came while it was not closed. Only the dropping of keys reads it, so a race does no harm. */
    long calledAt;

    final Counting counting;

    /** Whether it only shows the state of a replica, which {@link Replicas} decides. */
    volatile boolean isReplica;

    Gate(Service service, @Nullable String key, Function<Gate, Handle> handles) {
        this.service = service;
        this.key = key;
        this.lifecycle = new Lifecycle(this, service);
        this.timing = new Timing(this);
        this.counting = new Counting(this);
        this.handle = handles.apply(this);
        counting.updateAtRest();
    }

    public static Gate of(Handle breaker) {
        return breaker.gate;
    }

    public Handle handle() {
        return handle;
    }

    public Service service() {
        return service;
    }

    public boolean isReplica() {
        return isReplica;
    }

    public @Nullable String key() {
        return key;
    }

    // The way in

    /** Returns a call that has been let in or refused. It may first wait on this thread. */
    public Call enter(Call.Style style) {
        return enter(style, null);
    }

    Call enter(Call.Style style, @Nullable Attempts attempts) {
        return enter(style, null, Waiter.Way.ON_THREAD, attempts);
    }

    /** Returns a call that may still be waiting, with no thread. It may name a call that it is inside, on another thread. */
    public Call enterLater(@Nullable Call enclosing, @Nullable Attempts attempts) {
        return enter(Call.Style.ASYNC, enclosing, Waiter.Way.WITHOUT_THREAD, attempts);
    }

    /** Returns a call that has been let in or refused at once. */
    public Call tryEnter(Call.Style style) {
        return enter(style, null, null, null);
    }

    private Call enter(Call.Style style, @Nullable Call named, Waiter.@Nullable Way way, @Nullable Attempts attempts) {
        @Nullable Object[] thread = CallerThread.state();
        Call call = new Call(
                this,
                style,
                named != null && !named.hasEnded() ? named : CallerThread.enclosing(thread, this),
                way == null ? null : (BackgroundRun) thread[CallerThread.WORK]);
        call.attempts = attempts;
        Phase untracked = untracked();
        call.phase = call.work == null ? untracked : null;
        if (call.phase != null) {
            if (service.failures.callsToTime > 0) {
                service.failures.callsToTime--;
                call.start = service.clock.now();
            }
            return call;
        }
        Settings settings = lifecycle.settings;
        Phase phase = lifecycle.phase;
        boolean maySkipLock = settings == service.settings && !hasNews && call.work == null;
        long now = service.clock.now();
        if (maySkipLock && phase.refusesAll() && now < phase.until()) {
            call.refusal = phase.refusal(now);
            calledAt = now - calledAt > Nanos.SECOND ? now : calledAt;
            refuse(call, now);
            return call;
        }
        if (way != null && (call.work != null || service.settings.maxWait() > 0) && !CallerThread.isExempt()) {
            return new Waiter(call, way).join();
        }
        if (style == Call.Style.BLOCKING && settings.timeout() != Nanos.NEVER) {
            // The lock publishes it to the alarm's thread, which spares the call a fence of its own.
            call.interrupts = new Interrupts((Call) thread[CallerThread.CALL]);
        }
        arrive(call, now);
        if (call.refusal != null) {
            refuse(call, now);
        }
        return call;
    }

    /** Returns the phase if it is closed and needs to know nothing of a call until that ends, and otherwise null. */
    @Nullable
    Phase untracked() {
        if (!service.hasOwnCalls) {
            service.hasOwnCalls = true;
        }
        Settings settings = lifecycle.settings;
        Phase phase = lifecycle.phase;
        return !settings.tracksCalls()
                        && settings == service.settings
                        && !hasNews
                        && phase.state() == CircuitState.CLOSED
                        && phase.hold() == null
                ? phase
                : null;
    }

    /** Any pending listeners run before the call is let in, so that they use neither its slot nor its timeout. */
    void arrive(Call call, long reading) {
        boolean news;
        synchronized (this) {
            long now = review(call, timing.catchUp(reading));
            news = hasNews;
            if (!news) {
                answer(call, now);
            }
        }
        if (news) {
            announce();
            long later = service.clock.now();
            synchronized (this) {
                answer(call, review(call, timing.catchUp(later)));
            }
        }
    }

    /** Lets the policy check its state as a call arrives, unless the gate is closed and at its cap. */
    long review(Call call, long now) {
        Phase phase = lifecycle.phase;
        if (phase.asksPolicy() && !(phase.state() == CircuitState.CLOSED && isFull(call))) {
            lifecycle.follow(lifecycle.policy.onTime(now, calls.awaited), now);
        }
        return now;
    }

    private void answer(Call call, long now) {
        if (call.waiter != null) {
            waiters().join(call.waiter, now);
            return;
        }
        Refusal refusal = refusalOf(call, now);
        if (waiters != null) {
            waiters.share.onForeground(refusal == null || refusal.kind() != CircuitBreakerException.Kind.LIMIT);
        }
        if (refusal == null) {
            admit(call, now);
        } else {
            noteDemand(call, now);
            call.refusal = refusal;
        }
    }

    /** Returns why a call may not start now, in either mode, or null. Changes nothing. */
    @Nullable
    Refusal refusalOf(Call call, long now) {
        Phase phase = lifecycle.phase;
        if (!phase.asksPolicy()) {
            return phase.refusesAll() ? phase.refusal(now) : null;
        }
        Refusal refusal = refusalByPolicy(call, now);
        return refusal == null && isFull(call) ? Refusal.limit(phase.state()) : refusal;
    }

    private @Nullable Refusal refusalByPolicy(Call call, long now) {
        Phase phase = lifecycle.phase;
        return phase.state() == CircuitState.CLOSED || !phase.asksPolicy() || call.sharesProbe(phase)
                ? null
                : lifecycle.policy.refusal(now, calls.probes);
    }

    private boolean isFull(Call call) {
        int cap = lifecycle.settings.cap();
        return cap != 0 && calls.slots >= cap && !call.sharesSlot();
    }

    /** Records a call that cannot start. The policy is told only if the policy refused it. */
    void noteDemand(Call call, long now) {
        calledAt = now;
        if (refusalByPolicy(call, now) != null) {
            lifecycle.policy.onRefusal(now);
        }
    }

    void admit(Call call, long now) {
        Settings settings = lifecycle.settings;
        Phase phase = lifecycle.phase;
        call.phase = phase;
        call.start = now;
        call.hasSlot = settings.cap() != 0 && !call.sharesSlot();
        if (phase.asksPolicy() && call.countedBy() == null) {
            call.awaited = true;
            call.isProbe = phase.state() != CircuitState.CLOSED && !call.sharesProbe(phase);
            call.note = lifecycle.policy.onStart(now, calls.awaited + 1);
            call.overdueAt = Nanos.after(now, lifecycle.policy.patience());
            call.slowAt = Nanos.after(now + 1, settings.slowAfter());
        }
        calledAt = now;
        start(call, now);
    }

    private void start(Call call, long now) {
        if (call.style != Call.Style.PERMIT) {
            call.timeout = lifecycle.settings.timeout();
            timing.startTimer(call, call.attempts == null ? call.timeout : call.attempts.timeFor(call, now), now);
        }
        calls.add(call);
    }

    /** Counts a refusal. In observe mode, or for an exempt thread, the call is made after all, and its outcome does not count. */
    void refuse(Call call, long now) {
        Refusal refusal = requireNonNull(call.refusal);
        if (!lifecycle.settings.enforces(refusal)) {
            service.totals.wouldReject.increment();
        } else if (!CallerThread.isExempt()) {
            service.totals.countRefusal(refusal, lifecycle.phase, key, now);
            return;
        }
        synchronized (this) {
            call.refusal = null;
            if (!call.hasEnded()) {
                start(call, timing.catchUp(now));
            }
        }
    }

    // The way out

    /** Counts the success of a call that was not tracked, unless the policy has to hear of it. */
    boolean countAtRest(@Nullable Phase origin) {
        if (origin == null || origin != atRest || lifecycle.settings != service.settings) {
            return false;
        }
        service.totals.successes.increment();
        return true;
    }

    /** {@code pause} is the one that the call would like before another try, or -1. */
    void end(Call call, Judgement judgement, long pause) {
        if (judgement == Judgement.SUCCEEDED
                && !call.tracked
                && !call.encloses
                && call.enclosing == null
                && countAtRest(call.phase)) {
            return;
        }
        long reading = service.clock.now();
        boolean succeeded = false;
        synchronized (this) {
            boolean hung = judgement.kind() == Sample.Kind.CANCELLATION && isAllButDue(call, reading);
            timing.clearTimer(call);
            long now = timing.catchUp(reading);
            if (call.waiter != null) {
                waiters().remove(call.waiter);
            }
            if (!call.timedOut) {
                succeeded =
                        counting.countTry(call, hung ? Judgement.timedOut(call.timeout(null)) : judgement, pause, now);
            } else if (call.uncounted != null
                    && judgement.outcome() == Outcome.SUCCESS
                    && judgement.evidence() == null) {
                // It was given up for another try, but has answered after all.
                call.uncounted = judgement;
            }
            calls.remove(call);
            serveWaiters(now);
        }
        announce();
        if (succeeded && key != null && service.gate.lifecycle.phase.awaitsKeys()) {
            service.gate.onKeySuccess();
        }
    }

    /** A cancellation in the last twentieth of the timeout counts as a timeout, since an outer call's has probably caused it. */
    private boolean isAllButDue(Call call, long now) {
        return call.tracked
                && call.timerAt != Nanos.NEVER
                && call.timerAt - now <= (service.clock.isManual() ? 0 : call.timeout / 20);
    }

    /** Lets in the try after a failed one at once, or returns null. The call is then a failure, so this is no refusal. */
    @Nullable
    Call retry(Call failed) {
        Call next = new Call(this, failed.style, failed.enclosing, failed.work);
        next.attempts = failed.attempts;
        return read(now -> {
            if (failed.uncounted == null || !hasRoomFor(next, now)) {
                return null;
            }
            failed.uncounted = null;
            failed.phase = null;
            admit(next, now);
            service.totals.retries.increment();
            return next;
        });
    }

    private boolean hasRoomFor(Call next, long now) {
        return refusalOf(next, review(next, now)) == null && lifecycle.phase.state() == CircuitState.CLOSED;
    }

    void countAsLast(Call call) {
        read(now -> {
            Judgement judgement = call.uncounted;
            call.uncounted = null;
            return judgement != null && counting.count(call, judgement, true, now);
        });
        announce();
    }

    void responded(Call call) {
        long reading = service.clock.now();
        synchronized (this) {
            timing.clearTimer(call);
            long now = timing.catchUp(reading);
            if (!call.responded && !call.hasEnded()) {
                // A closed breaker waits to see how the stream ends, but a recovery must not.
                counting.count(
                        call,
                        Judgement.SUCCEEDED,
                        call.phase != null && call.phase.state() != CircuitState.CLOSED,
                        now);
                call.responded = true;
            }
            serveWaiters(now);
        }
        announce();
    }

    void onKeySuccess() {
        synchronized (this) {
            long now = timing.catchUp(service.clock.now());
            if (lifecycle.phase.followsHold()) {
                lifecycle.follow(lifecycle.policy.onKeySuccess(now), now);
            }
            serveWaiters(now);
        }
        announce();
    }

    // Waiting calls

    WaitQueue waiters() {
        if (waiters == null) {
            waiters = new WaitQueue(this);
        }
        return waiters;
    }

    void serveWaiters(long now) {
        if (waiters != null && !waiters.isEmpty()) {
            waiters.serve(now);
            timing.setAlarm(now);
        }
    }

    // After the lock

    /** The lifecycle reports each change of phase here. */
    void onChange(Phase from, Phase to) {
        atRest = null;
        calledAt = from.state() == CircuitState.CLOSED ? to.since() : calledAt;
        calls.probes = from.number() == to.number() ? calls.probes : 0;
        if (events == null) {
            events = new Events(this);
        }
        events.add(Transition.between(from, to, this));
        if (isReplica) {
            service.replicas().troubled = true;
        }
        hasNews = true;
        timing.resetAlarm();
    }

    /** Queues a step that is quick, but must not run under the lock. */
    void afterLock(Runnable step) {
        if (afterLock == null) {
            afterLock = new ArrayList<>();
        }
        afterLock.add(step);
        hasNews = true;
    }

    void noteNews() {
        hasNews = afterLock != null || (events != null && !events.isEmpty());
    }

    void runAfterLock() {
        if (hasNews) {
            List<Runnable> steps;
            synchronized (this) {
                steps = requireNonNullElse(afterLock, List.of());
                afterLock = null;
                noteNews();
            }
            steps.forEach(Runnable::run);
        }
    }

    /** Does what has been queued, and returns whether listeners heard of anything. Call it with no lock held. */
    public boolean announce() {
        runAfterLock();
        return hasNews && events != null && events.deliver();
    }

    // Commands and reads. No read runs a listener: for that, follow it with announce.

    /** A name's own gate passes a command on to all its keys, and a key keeps it to itself. */
    public void apply(Command command) {
        if (key == null) {
            service.apply(command);
            return;
        }
        read(now -> {
            lifecycle.obey(new Hold(command, false, now), now);
            return now;
        });
        announce();
    }

    /** Brings the gate up to date, and looks at it under the lock. */
    <T extends @Nullable Object> T read(LongFunction<T> reader) {
        long reading = service.clock.now();
        T seen;
        synchronized (this) {
            long now = timing.catchUp(reading);
            seen = reader.apply(now);
            serveWaiters(now);
        }
        runAfterLock();
        return seen;
    }

    void refresh() {
        read(now -> now);
    }

    public CircuitState state() {
        return read(now -> lifecycle.phase.state());
    }

    public Snapshot snapshot() {
        return read(now -> Snapshot.of(this, now));
    }

    /** Returns what a call on this thread would be refused with right now, or null. It takes no slot. */
    public @Nullable Refusal peek() {
        Refusal refusal = read(now -> refusalOf(imagined(), now));
        return refusal != null && lifecycle.settings.enforces(refusal) ? refusal : null;
    }

    public @Nullable CircuitBreakerException wouldThrow() {
        Refusal refusal = peek();
        return refusal == null ? null : exception(refusal);
    }

    Call imagined() {
        return new Call(this, Call.Style.PERMIT, CallerThread.enclosing(CallerThread.state(), this), null);
    }

    public CircuitBreakerException exception(Refusal refusal) {
        Duration wait = refusal.waitNanos() > 0 ? Duration.ofNanos(refusal.waitNanos()) : null;
        return new CircuitBreakerException(service.name, key, refusal.kind(), refusal.state(), wait);
    }

    synchronized int running() {
        return calls.running;
    }

    synchronized boolean hasFailures() {
        return lifecycle.policy.hasFailures();
    }
}
