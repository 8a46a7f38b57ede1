package dev.circuitbreaker.core.engine;

import static java.util.Objects.requireNonNull;

import dev.circuitbreaker.core.CallTimeoutException;
import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.rules.Refusal;
import dev.circuitbreaker.core.util.Nanos;
import java.lang.invoke.VarHandle;
import java.net.URI;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import org.jspecify.annotations.Nullable;

/**
 * One call through a {@link Gate}, in any style. The gate makes it, and either refuses it or lets it in. Its owner then runs its
 * code with {@link #run}, and reports its end once, from any thread. Later reports are ignored.
 */
public final class Call {
    private static final AtomicIntegerFieldUpdater<Call> ENDED =
            AtomicIntegerFieldUpdater.newUpdater(Call.class, "ended");

    /** Who runs a call, and where its end comes from. */
    public enum Style {
        /** A block of code on its caller's thread, which alone reports its end. */
        BLOCKING,
        /** The loan of a connection, which any thread may end. */
        LOAN,
        /** A future or a publisher. */
        ASYNC,
        /** The holder of a permit runs it. It has no timeout, and the breaker cannot tell who has cancelled it. */
        PERMIT
    }

    final Gate gate;
    final Style style;
    /** The call through the same gate that this one is made inside. They share a slot and, unless that is a loan, count once. */
    final @Nullable Call enclosing;

    final @Nullable BackgroundRun work;

    // The gate's lock guards the fields from here to the volatile ones.
    @Nullable
    Refusal refusal;

    @Nullable
    Waiter waiter;
    /** The phase that let it in. It is null once the call has been counted, and if it is not to count. */
    @Nullable
    Phase phase;
    /** What the policy keeps of it. */
    @Nullable
    Object note;
    /** The tries that it is one of, if it is safe to repeat. */
    @Nullable
    Attempts attempts;

    /** How it ended, while it waits to learn whether another try will follow. */
    @Nullable
    Judgement uncounted;

    /** Whether its timeout is the shorter one after which another try follows. */
    boolean endsEarly;

    /** The pause before the next try, or -1 if there is none. Its driver reads it once the call has ended or timed out. */
    long pause = -1;

    /** How the latest call inside it ended. */
    @Nullable
    Judgement inner;

    /** Negative if the clock was not read. */
    long start = -1;

    /** Whether its failure is among the recent ones already. */
    boolean listed;

    long timeout = Nanos.NEVER;
    /** When its timeout or its wait ends. */
    long timerAt = Nanos.NEVER;

    long slowAt = Nanos.NEVER;
    long overdueAt = Nanos.NEVER;

    /** The idle time by which {@link #slowAt} has been put off. */
    long idleAllowed;

    long dueAt;
    int place = -1;
    boolean tracked;
    boolean hasSlot;
    boolean isProbe;
    boolean awaited;
    boolean responded;
    /** Only with a ticker of the application's own does a call need an alarm to itself. */
    @Nullable
    Runnable cancelAlarm;

    @Nullable
    Interrupts interrupts;

    /** Whether a call has been made inside it, so that it has to end under the lock. */
    volatile boolean encloses;

    volatile boolean timedOut;

    /** Where its request has gone, or the latest that failed inside it. */
    private volatile @Nullable URI target;

    private volatile @Nullable String failedHost;

    private volatile @Nullable Runnable onTimeout;
    private volatile int ended;

    /** A loan's idle time so far. While it is idle, this is negative, and the idle time is this plus the clock plus one. */
    private volatile long idle;

    /** The call that was innermost on the thread when {@link #run} began. Only that thread uses it. */
    @Nullable
    Call beneath;

    Call(Gate gate, Style style, @Nullable Call enclosing, @Nullable BackgroundRun work) {
        this.gate = gate;
        this.style = style;
        this.enclosing = enclosing;
        this.work = work;
        if (enclosing != null) {
            enclosing.encloses = true;
        }
    }

    /** Returns the innermost call whose code this thread is running. */
    public static @Nullable Call current() {
        return (Call) CallerThread.state()[CallerThread.CALL];
    }

    /** Says where its request goes. Beside a request, reading the clock costs nothing. */
    public void goesTo(URI address) {
        target = address;
        start = start < 0 ? gate.service.clock.now() : start;
    }

    /** Tells the calls that this thread is inside which host has failed, since the exception that reaches them may not. */
    static void blame(String host) {
        for (Call call = current(); call != null; call = call.beneath) {
            call.failedHost = host;
        }
    }

    @Nullable
    String host() {
        return failedHost != null ? failedHost : Origin.hostOf(target);
    }

    public Gate gate() {
        return gate;
    }

    public boolean isRefused() {
        return refusal != null;
    }

    public @Nullable Refusal refusedBy() {
        return refusal;
    }

    /** Returns the exception for a call that was refused. */
    public CircuitBreakerException refusal() {
        CircuitBreakerException thrown = gate.exception(requireNonNull(refusal));
        if (work != null) {
            work.onEnd(gate, Outcome.IGNORED, thrown, null, false);
        }
        return waiter == null ? thrown : waiter.mark(thrown);
    }

    /** Runs the next step once the call has been let in or refused. After a wait, that is on a thread of the breaker's. */
    public void whenAnswered(Runnable next) {
        if (waiter == null) {
            next.run();
        } else {
            waiter.whenAnswered(next);
        }
    }

    /**
     * Runs the call's code on this thread, and interrupts it at the timeout. A late result is returned all the same, and a late
     * exception becomes the cause of a {@link CallTimeoutException}.
     */
    public <T extends @Nullable Object> T run(Body<T> body) throws Throwable {
        if (timeout == Nanos.NEVER) {
            return runUntimed(body);
        }
        Interrupts own = interrupts;
        if (own == null) {
            own = new Interrupts(current());
            interrupts = own;
            // Either the alarm sees the interrupts, or this sees the timeout.
            VarHandle.fullFence();
            if (timedOut) {
                own.deliver();
            }
        }
        try {
            return runUntimed(body);
        } catch (Throwable thrown) {
            throw timedOut && !(thrown instanceof Error) ? timeout(thrown) : thrown;
        } finally {
            own.finish();
        }
    }

    /** Runs code with no interrupt. Calls that it makes through the same gate are inside this one. */
    public <T extends @Nullable Object> T runUntimed(Body<T> body) throws Throwable {
        @Nullable Object[] thread = CallerThread.state();
        beneath = (Call) thread[CallerThread.CALL];
        thread[CallerThread.CALL] = this;
        try {
            return body.call();
        } finally {
            thread[CallerThread.CALL] = beneath;
            beneath = null;
        }
    }

    /** Says that a connection has been lent. That ends the timeout, and later calls on this thread share the slot. */
    public void lent() {
        gate.timing.stopTimer(this);
        setBusy(false);
        if (tracked) {
            CallerThread.updateLent(this);
        }
    }

    /** Says whether a connection is waiting for its server. The time for which it is merely held is no part of the call's. */
    public void setBusy(boolean busy) {
        if (tracked) {
            long now = gate.service.clock.now();
            idle = busy ? idleUntil(now) : idleUntil(now) - now - 1;
        }
    }

    /** Returns for how long it has been merely held. */
    long idleUntil(long now) {
        long stored = idle;
        return stored >= 0 ? stored : Math.max(0, stored + now + 1);
    }

    /** Says that a stream has delivered its first item. That ends its timing, and is a probe's success. */
    public void responded() {
        gate.responded(this);
    }

    /** Sets what ends a call that does not block, at its timeout. That runs on a thread of the breaker's, perhaps twice. */
    public void onTimeout(Runnable end) {
        if (timeout != Nanos.NEVER) {
            onTimeout = end;
            if (timedOut) {
                end.run();
            }
        }
    }

    /** Ends the code of a call that has timed out. The gate runs this once it has released its lock. */
    void stop() {
        Interrupts blocking = interrupts;
        if (blocking != null) {
            blocking.deliver();
        }
        Runnable end = onTimeout;
        if (end != null) {
            gate.service.clock.callBack(end);
        }
    }

    public boolean hasTimeout() {
        return timeout != Nanos.NEVER;
    }

    public boolean willRetry() {
        return pause >= 0;
    }

    public boolean hasTimedOut() {
        return timedOut;
    }

    public CallTimeoutException timeout(@Nullable Throwable cause) {
        return new CallTimeoutException(gate.service.name, Duration.ofNanos(timeout), cause);
    }

    /** Reports a call that gave a value, as its operation sees that. */
    public void returned(@Nullable Object value, Operation<?> operation) {
        Outcome outcome = end(gate.service.judge(value, operation), null);
        operation.judged(timedOut ? Outcome.FAILURE : outcome);
    }

    /** Reports a call that threw, as its operation sees that, and returns how it counted. */
    public Cause threw(Throwable thrown, Operation<?> operation) {
        return threw(thrown, operation, style);
    }

    /** {@code where} is blocking for the part of a future's call that runs on its caller's thread. */
    Cause threw(Throwable thrown, Operation<?> operation, Style where) {
        Ending ending;
        try {
            ending = operation.endingOfThrown(thrown);
        } catch (Throwable broken) {
            ending = new Ending.Threw(broken);
        }
        Outcome outcome = end(ending, where, thrown);
        if (timedOut && thrown instanceof CallTimeoutException) {
            return Cause.TIMED_OUT;
        }
        if (outcome.isFailure()) {
            return Cause.FAILED;
        }
        if (Classification.isRefusal(thrown)) {
            return Cause.REFUSED_INSIDE;
        }
        return outcome == Outcome.IGNORED ? Cause.IGNORED : Cause.ANSWERED;
    }

    /** Reports the call's end. For a call that is still waiting, this gives up its place. */
    public void end(Ending ending) {
        end(
                ending,
                style,
                ending instanceof Ending.Threw threw
                        ? threw.thrown()
                        : ending instanceof Ending.Failed failed ? failed.cause() : null);
    }

    private Outcome end(Ending ending, Style where, @Nullable Throwable thrown) {
        return end(gate.service.classification.judge(ending, gate.service.config(), where), thrown);
    }

    /** {@code thrown} is what the call's own caller gets, if anything. */
    Outcome end(Judgement judgement, @Nullable Throwable thrown) {
        if (style == Style.BLOCKING) {
            // Nobody races to end it, and an atomic step would be a large part of its cost.
            ENDED.lazySet(this, 1);
        } else if (!ENDED.compareAndSet(this, 0, 1)) {
            return judgement.outcome();
        }
        String host = judgement.outcome().isFailure() ? Origin.hostOf(target) : null;
        if (host != null) {
            blame(host);
        }
        if (work != null) {
            // A response that the settings excuse must not be taken for a failure once a client has made an exception
            // of it.
            Throwable seen = thrown == null
                            && !judgement.outcome().isFailure()
                            && judgement.evidence() instanceof Throwable excused
                    ? excused
                    : thrown;
            work.onEnd(gate, timedOut ? Outcome.UNAVAILABLE : judgement.outcome(), seen, judgement.evidence(), true);
        }
        gate.end(this, judgement, attempts == null || timedOut ? -1 : attempts.pauseAfter(this, judgement.outcome()));
        if (style == Style.LOAN) {
            CallerThread.updateLent(null);
        }
        return judgement.outcome();
    }

    boolean hasEnded() {
        return ended != 0;
    }

    boolean isProbeOf(Phase current) {
        return isProbe && phase != null && phase.number() == current.number();
    }

    boolean sharesSlot() {
        return enclosing != null && (enclosing.hasSlot || enclosing.sharesSlot());
    }

    boolean sharesProbe(Phase current) {
        return enclosing != null && (enclosing.isProbeOf(current) || enclosing.sharesProbe(current));
    }

    /** Returns the enclosing call, which counts for this one. That is never a loan, a stream that has begun, or a call that ended in time. */
    @Nullable
    Call countedBy() {
        return enclosing != null
                        && enclosing.style != Style.LOAN
                        && (enclosing.timedOut || !(enclosing.responded || enclosing.hasEnded()))
                ? enclosing
                : null;
    }
}
