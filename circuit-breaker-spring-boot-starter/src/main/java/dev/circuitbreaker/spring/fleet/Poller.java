package dev.circuitbreaker.spring.fleet;

import dev.circuitbreaker.core.CircuitState;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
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
    private static final Duration PERIOD = Duration.ofMillis(800);
    private static final Duration PATIENCE = Duration.ofSeconds(2);
    private static final int MAX_REPORTED = 2000;

    private final Store store;
    private final AppliedCommands applied;
    private final Supplier<Optional<Map<String, CircuitState>>> reading;
    private final Supplier<String> instance;
    private final ScheduledExecutorService timer =
            Executors.newSingleThreadScheduledExecutor(Store.daemons("circuit-breaker-fleet-poll-"));
    private final AtomicBoolean hurried = new AtomicBoolean();
    private volatile boolean connected = true;
    private String revision = "";
    private volatile @Nullable Map<String, CircuitState> reported;

    Poller(
            Store store,
            AppliedCommands applied,
            Supplier<Optional<Map<String, CircuitState>>> reading,
            Supplier<String> instance) {
        this.store = store;
        this.applied = applied;
        this.reading = reading;
        this.instance = instance;
    }

    /** Waits for the holds in force. That first read is anonymous, since finding the host's name can take seconds. */
    @SuppressWarnings("FutureReturnValueIgnored") // The task catches what it throws.
    void start() {
        poll("");
        timer.scheduleWithFixedDelay(() -> poll(instance.get()), 0, PERIOD.toMillis(), TimeUnit.MILLISECONDS);
    }

    boolean isConnected() {
        return connected;
    }

    /** Reports changed states ahead of the next poll, so that a view does not contradict the instance that shows it. */
    void freshen() {
        if (!states().equals(reported) && hurried.compareAndSet(false, true)) {
            try {
                timer.submit(() -> {
                            poll(instance.get());
                            hurried.set(false);
                        })
                        .get(250, TimeUnit.MILLISECONDS);
            } catch (ExecutionException | TimeoutException | RejectedExecutionException late) {
                LOG.debug("The view goes ahead without this instance's latest states", late);
            } catch (InterruptedException stopping) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private void poll(String id) {
        try {
            if (sync(id)) {
                // Commands have changed states, which the others should see now.
                sync(id);
            }
            if (!connected) {
                LOG.info("The circuit breaker fleet has Redis again");
            }
            connected = true;
        } catch (Store.Unavailable | RuntimeException lost) {
            // A request that was given up on may still arrive, so what Redis has is not known.
            reported = null;
            revision = "";
            if (connected && !timer.isShutdown()) {
                LOG.warn("The circuit breaker fleet has lost Redis (" + lost.getMessage()
                        + "). Breakers still protect and keep their holds, but commands stay on one instance");
            }
            connected = false;
        }
    }

    /** Returns whether states changed on the way. */
    private boolean sync(String id) throws Store.Unavailable {
        Map<String, CircuitState> states = states();
        boolean changed = !states.equals(reported);
        List<String> request = new ArrayList<>(List.of("sync", id, revision, Boolean.toString(changed)));
        if (changed) {
            states.entrySet().stream()
                    .sorted(Comparator.comparing(entry -> entry.getValue() == CircuitState.CLOSED))
                    .limit(MAX_REPORTED)
                    .forEach(entry -> Collections.addAll(
                            request, entry.getKey(), entry.getValue().name()));
        }
        List<List<String>> rows = store.run(PATIENCE, request);
        reported = Boolean.parseBoolean(rows.get(0).get(1)) ? states : null;
        if (!revision.equals(rows.get(0).get(0))) {
            restore(applied.reconcile(rows.subList(1, rows.size())));
            revision = rows.get(0).get(0);
            return !id.isEmpty() && !states.equals(states());
        }
        return false;
    }

    /** While a listener holds the reading up, the last report stands. */
    private Map<String, CircuitState> states() {
        return reading.get().orElseGet(() -> Objects.requireNonNullElse(reported, Map.of()));
    }

    private void restore(List<StoredCommand> lost) throws Store.Unavailable {
        if (!lost.isEmpty()) {
            List<String> request = new ArrayList<>(List.of("restore"));
            lost.forEach(given -> Collections.addAll(request, given.name(), given.json()));
            store.run(PATIENCE, request);
        }
    }

    @Override
    public void close() {
        Store.stop(timer);
    }
}
