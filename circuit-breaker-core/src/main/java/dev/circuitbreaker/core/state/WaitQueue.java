package dev.circuitbreaker.core.state;

import dev.circuitbreaker.core.CircuitBreakerException.Kind;
import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.rules.Share;
import dev.circuitbreaker.core.timer.Timer;
import dev.circuitbreaker.core.util.Clock;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * The calls that wait for one breaker's permits. Whoever frees a slot or changes the phase hands permits to the calls at the
 * front, so nothing polls, and a release costs the same however many wait.
 *
 * <p>A call joins and then looks for a permit, and a release frees its slot and then looks for a call, so neither misses the
 * other. This object's monitor is taken before the breaker's, and a call is given its answer with neither held.
 */
public final class WaitQueue {
    /** For a name and all its keys. One more is refused. */
    public static final int MAX_WAITING = 200_000;

    final Share share = new Share();
    private final StateMachine machine;

    /** Calls inside one that has a slot come first, since the others may be waiting for that very slot. */
    private final Set<Waiter> nested = new LinkedHashSet<>();

    private final Set<Waiter> foreground = new LinkedHashSet<>();
    private final Set<Waiter> background = new LinkedHashSet<>();
    private final List<Set<Waiter>> lanes = List.of(nested, foreground, background);
    private volatile int size;

    /** Requests to serve the queue. One thread does so for all, which also keeps a chain of releases off the stack. */
    private final AtomicInteger requests = new AtomicInteger();

    WaitQueue(StateMachine machine) {
        this.machine = machine;
    }

    /** An admission with its start, or a refusal. */
    public record Answer(Admission admission, long start) {}

    /** A call's place. Its answer comes once. */
    public final class Waiter {
        public final CompletableFuture<Answer> answer = new CompletableFuture<>();
        private final boolean isBackground;
        private final List<Nesting.Outer> inside;
        private Refusal refusal = Refusal.PROBING;
        private Set<Waiter> lane = foreground;
        private Timer.@Nullable Alarm deadline;

        private Waiter(boolean isBackground, List<Nesting.Outer> inside) {
            this.isBackground = isBackground;
            this.inside = inside;
        }

        /** Leaves the queue with no answer, and returns the refusal that held it, or null if it has been answered. */
        public @Nullable Refusal leave() {
            synchronized (WaitQueue.this) {
                if (!remove(this)) {
                    return null;
                }
            }
            serve();

            Refusal now = machine.peek();
            return now != null ? now : refusal;
        }

        private void expire() {
            Refusal last = leave();
            if (last != null) {
                answer.complete(new Answer(machine.refuse(last, Clock.UNREAD), Clock.UNREAD));
            }
        }
    }

    /**
     * Answers a call at once if it can, and otherwise keeps it for up to so many nanoseconds. {@code blocks} says that it
     * waits on this thread, and so stays inside the calls that this thread is in.
     */
    public Waiter join(boolean isBackground, long nanos, boolean blocks) {
        machine.announce();
        Waiter waiter = new Waiter(isBackground, blocks ? Nesting.current() : List.of());
        Answer answer;
        synchronized (this) {
            boolean shares = machine.sharesSlot();
            waiter.lane = shares && blocks ? nested : isBackground ? background : foreground;
            boolean first = shares || (foreground.isEmpty() && waiter.lane.isEmpty());
            answer = first ? tryAdmit(waiter, shares) : null;
            if (answer == null || (answer.admission instanceof Refusal)) {
                waiter.refusal = machine.noteDemand();
            }
            if (answer == null) {
                if (!isBackground) {
                    share.onForeground(false);
                }
                answer = nanos > 0 && add(waiter, nanos)
                        ? null
                        : new Answer(machine.refuse(waiter.refusal, Clock.UNREAD), Clock.UNREAD);
            }
        }
        if (answer != null) {
            waiter.answer.complete(answer);
        }
        machine.announce();
        return waiter;
    }

    /** Returns null if the call has to wait. */
    private @Nullable Answer tryAdmit(Waiter waiter, boolean sharesSlot) {
        Refusal refusal = machine.peek();
        if (refusal == null && waiter.isBackground && !sharesSlot && givesWay()) {
            return null;
        }
        Answer answer = refusal != null ? new Answer(refusal, Clock.UNREAD) : machine.askQuietly();
        if (answer.admission instanceof Refusal refused) {
            boolean waits = machine.enforces(refused) && (waiter.isBackground || refused.kind == Kind.LIMIT);
            if (waits && waiter.isBackground && refused.waitNanos > 0) {
                machine.wakeIn(refused.waitNanos);
            }
            return waits ? null : new Answer(machine.refuse(refused, Clock.UNREAD), Clock.UNREAD);
        }
        if (waiter.isBackground) {
            share.onBackground(machine.group.clock.now());
        } else {
            share.onForeground(true);
        }
        return answer;
    }

    private boolean givesWay() {
        Status status = Status.of(machine);
        if (!machine.enforces() || status.phase() instanceof Held) {
            return false;
        }
        if (status.limit().isPresent()
                && !share.leavesRoom(status.running().orElse(0), status.limit().get())) {
            return true;
        }
        long pause = share.untilBackground(machine.group.clock.now());
        if (pause > 0) {
            machine.wakeIn(pause);
        }
        return pause > 0;
    }

    /** Takes a background call that the service has asked to slow down. Returns whether that is all there is to do. */
    public boolean slowsDown(Outcome outcome) {
        boolean slowed = machine.enforces() && share.onThrottled(true, outcome.retryAfter(), machine.group.clock.now());
        machine.leaveFastPath();
        return slowed;
    }

    private boolean add(Waiter waiter, long nanos) {
        if (machine.group.waiting.incrementAndGet() > MAX_WAITING) {
            machine.group.waiting.decrementAndGet();
            return false;
        }
        waiter.lane.add(waiter);
        size = nested.size() + foreground.size() + background.size();
        machine.group.queues.add(this);
        waiter.deadline =
                machine.group.timer.set(nanos, () -> machine.group.callbacks().execute(waiter::expire));
        return true;
    }

    private boolean remove(Waiter waiter) {
        if (!waiter.lane.remove(waiter)) {
            return false;
        }
        size = nested.size() + foreground.size() + background.size();
        machine.group.waiting.decrementAndGet();
        if (size == 0) {
            machine.group.queues.remove(this);
        }
        if (waiter.deadline != null) {
            waiter.deadline.cancel();
        }
        return true;
    }

    boolean isEmpty() {
        return size == 0;
    }

    /** Answers the calls that need wait no longer. Call it with no lock held. */
    void serve() {
        if (size == 0 || requests.getAndIncrement() > 0) {
            return;
        }
        for (int seen = 1; seen > 0; seen = requests.addAndGet(-seen)) {
            for (Runnable tell = takeNext(); tell != null; tell = takeNext()) {
                tell.run();
            }
        }
        machine.wakeWhenDue();
    }

    private synchronized @Nullable Runnable takeNext() {
        for (Set<Waiter> lane : lanes) {
            if (!lane.isEmpty()) {
                Waiter first = lane.iterator().next();
                Answer answer = Nesting.inside(first.inside, () -> tryAdmit(first, lane == nested));
                if (answer != null) {
                    remove(first);
                    return () -> first.answer.complete(answer);
                }
                if (lane == foreground) {
                    break;
                }
            }
        }
        return null;
    }
}
