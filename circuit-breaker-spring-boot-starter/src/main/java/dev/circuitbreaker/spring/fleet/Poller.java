package dev.circuitbreaker.spring.fleet;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * One round trip every 800 ms, which says that this instance is alive and asks whether the commands have changed. It
 * carries the states only when they have changed, and gets the commands only when those have. There is no pub/sub: a
 * poll has to find everything anyway, and this one is already within the second.
 */
final class Poller implements AutoCloseable {
    private static final Log LOG = LogFactory.getLog(Member.class);
    private static final Duration PATIENCE = Duration.ofSeconds(2);
    private static final Duration LEAVE_PATIENCE = Duration.ofMillis(500);

    final Store store;
    final Contact contact = new Contact();
    private final AppliedCommands applied;
    private final Supplier<List<String>> states;
    private final Supplier<String> instance;
    private final Duration period;
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor(Threads.daemons("poll"));
    private final AtomicBoolean hurried = new AtomicBoolean();
    private final AtomicBoolean written = new AtomicBoolean();
    private long waitLeftNanos;
    private String revision = "";
    private volatile @Nullable List<String> reported;
    /** The id under which Redis lists this instance. It changes once the web server has a port. */
    private volatile String listedAs = "";

    Poller(
            Store store,
            AppliedCommands applied,
            Supplier<List<String>> states,
            Supplier<String> instance,
            Duration period,
            Duration startWait) {
        this.store = store;
        this.applied = applied;
        this.states = states;
        this.instance = instance;
        this.period = period;
        this.waitLeftNanos = startWait.toNanos();
    }

    /**
     * Waits until the holds in force apply here, Redis refuses, or {@code start-wait} is used up. An attempt has all
     * the time that is left, since a cold client on a busy machine needs seconds. It is anonymous, since finding the
     * host's name can too.
     */
    void awaitHolds() {
        if (contact.hasReadHolds() || waitLeftNanos <= 0) {
            return;
        }
        long deadline = System.nanoTime() + waitLeftNanos;
        try {
            while (!tryToRead(deadline)) {
                TimeUnit.NANOSECONDS.sleep(Math.min(period.toNanos() / 4, deadline - System.nanoTime()));
            }
        } catch (InterruptedException stopping) {
            Thread.currentThread().interrupt();
        }
        waitLeftNanos = deadline - System.nanoTime();
    }

    /** Returns false if another attempt is worth making. */
    private synchronized boolean tryToRead(long deadline) {
        try {
            contact.answered(sync("", Duration.ofNanos(deadline - System.nanoTime())));
            return true;
        } catch (Unavailable | RuntimeException lost) {
            boolean last = !(lost instanceof Unavailable why)
                    || why.isRefusal()
                    || deadline - System.nanoTime() <= period.toNanos() / 4;
            if (last) {
                contact.failed(lost);
            }
            return last;
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The task catches what it throws.
    void start() {
        timer.scheduleWithFixedDelay(this::poll, 0, period.toMillis(), TimeUnit.MILLISECONDS);
    }

    /** Reports what has changed ahead of the next poll, so that a view does not contradict the instance that shows it. */
    void freshen() {
        boolean changed = !states.get().equals(reported) || !instance.get().equals(listedAs);
        if (changed && hurried.compareAndSet(false, true)) {
            try {
                Threads.await(timer.submit(this::pollEarly), Duration.ofMillis(250));
            } catch (RejectedExecutionException stopped) {
                LOG.debug("The view goes ahead without this instance's latest states", stopped);
            }
        }
    }

    private void pollEarly() {
        poll();
        hurried.set(false);
    }

    /**
     * Makes the next poll read all commands. A Redis that loses what this instance has just written is back at the
     * revision of the last poll, and would look unchanged.
     */
    void confirmWrite() {
        written.set(true);
    }

    private synchronized void poll() {
        try {
            String id = instance.get();
            if (!id.equals(listedAs)) {
                leave(PATIENCE);
                reported = null;
                listedAs = id;
            }
            String before = revision;
            contact.answered(sync(id, PATIENCE));
            if (!revision.equals(before) && !states.get().equals(reported)) {
                // Commands have changed states, which the others should see now.
                sync(id, PATIENCE);
            }
        } catch (Unavailable | RuntimeException lost) {
            // A request that was given up on may still arrive, so what Redis has is not known.
            reported = null;
            revision = "";
            if (!timer.isShutdown()) {
                contact.failed(lost);
            }
        }
    }

    /** Returns whether Redis has any command. */
    private boolean sync(String id, Duration patience) throws Unavailable {
        if (written.getAndSet(false)) {
            revision = "";
        }
        List<String> report = id.isEmpty() ? List.of() : states.get();
        boolean changed = !report.equals(reported);
        List<String> request = new ArrayList<>(List.of("sync", id, revision, Boolean.toString(changed)));
        if (changed) {
            request.addAll(report);
        }
        List<List<String>> rows = store.run(patience, request);
        List<String> head = rows.get(0);
        reported = Boolean.parseBoolean(head.get(1)) ? report : null;
        if (!head.get(3).isEmpty()) {
            LOG.warn("Deleted the fleet's Redis keys that had the wrong type:" + head.get(3));
        }
        if (!revision.equals(head.get(0))) {
            restore(applied.reconcile(rows.subList(1, rows.size())));
            revision = head.get(0);
        }
        if (!head.get(4).isEmpty()) {
            throw new Unavailable(head.get(4));
        }
        return Boolean.parseBoolean(head.get(2));
    }

    private void restore(List<StoredCommand> lost) throws Unavailable {
        if (!lost.isEmpty()) {
            List<String> request = new ArrayList<>(List.of("restore"));
            lost.forEach(given -> Collections.addAll(request, given.name(), given.json()));
            store.run(PATIENCE, request);
            confirmWrite();
        }
    }

    private void leave(Duration patience) {
        try {
            if (contact.isConnected() && !listedAs.isEmpty()) {
                store.run(patience, List.of("leave", listedAs));
            }
        } catch (Unavailable lost) {
            LOG.debug("This instance's record is left to expire", lost);
        }
    }

    @Override
    public void close() {
        Threads.stop(timer);
        leave(LEAVE_PATIENCE);
        store.close();
    }
}
