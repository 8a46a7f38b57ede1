package dev.circuitbreaker.spring.fleet;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.core.Command;
import dev.circuitbreaker.spring.actuate.Fleet;
import io.grpc.Status;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.context.SmartLifecycle;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.util.function.SingletonSupplier;

/** This instance's part in the fleet: it joins, sends commands, reads the others' states, and leaves. */
final class Member implements Fleet, SmartLifecycle, DisposableBean {
    private static final Log LOG = LogFactory.getLog(Member.class);
    /** Together these stay under the two seconds in which a POST is answered. */
    private static final Duration COMMAND_PATIENCE = Duration.ofSeconds(1);

    private static final Duration READ_PATIENCE = Duration.ofMillis(500);

    private final String name;
    private final RedisConnectionFactory connections;
    private final CircuitBreakerRegistry registry;
    private final ListenerThreads listenerThreads = new ListenerThreads();
    private final AppliedCommands applied;
    private final SingletonSupplier<String> instance =
            SingletonSupplier.of(() -> ManagementFactory.getRuntimeMXBean().getName() + "/"
                    + UUID.randomUUID().toString().substring(0, 8));
    private final AtomicBoolean warnedOfInstances = new AtomicBoolean();
    private volatile @Nullable Link link;

    private record Link(Store store, Poller poller) {}

    Member(String name, RedisConnectionFactory connections, CircuitBreakerRegistry registry) {
        this.name = name;
        this.connections = connections;
        this.registry = registry;
        this.applied = new AppliedCommands(registry, listenerThreads);
    }

    @Override
    public @Nullable String send(CircuitBreaker breaker, Command command) {
        try {
            String target = breaker.getName();
            applied.learn(link().store.command(COMMAND_PATIENCE, target, applied.seq(target), command));
            return null;
        } catch (Store.Unavailable lost) {
            applyHere(breaker, command);
            return "Applied on this instance only, because Redis did not confirm it (" + lost.getMessage()
                    + "). Send it again when Redis is back.";
        }
    }

    @Override
    public void applyHere(CircuitBreaker breaker, Command command) {
        applied.applyHere(breaker, command);
    }

    @Override
    public boolean hasGiven(CircuitBreaker breaker) {
        return applied.seq(breaker.getName()) > 0;
    }

    @Override
    public View view(@Nullable String breaker) {
        try {
            Link current = link();
            if (current.poller.isConnected()) {
                current.poller.freshen();
                return read(
                        current.store.run(
                                READ_PATIENCE, breaker == null ? List.of("list") : List.of("detail", breaker)),
                        breaker != null);
            }
        } catch (Store.Unavailable lost) {
            LOG.debug("No view of the fleet", lost);
        }
        return new View(new Status(name, instance.obtain(), false, false), Map.of(), Map.of(), null);
    }

    private View read(List<List<String>> rows, boolean detailed) {
        if (!rows.get(0).get(0).equals("0") && !warnedOfInstances.getAndSet(true)) {
            LOG.warn("Skipping instances of the fleet whose records are corrupt, or of a newer version");
        }
        Map<String, Map<String, Integer>> counts = new HashMap<>();
        List<Instance> instances = new ArrayList<>();
        for (List<String> row : rows.subList(1, rows.size())) {
            if (row.size() == 2) {
                instances.add(new Instance(row.get(0), row.get(1), null));
            } else {
                Map<String, Integer> byState = new LinkedHashMap<>();
                for (String state : List.of("CLOSED", "OPEN", "HALF_OPEN")) {
                    byState.put(state, Integer.valueOf(row.get(1 + byState.size())));
                }
                counts.put(row.get(0), byState);
            }
        }
        instances.sort(Comparator.comparing((Instance it) -> it.state().equals("CLOSED"))
                .thenComparing(Instance::id));
        return new View(new Status(name, instance.obtain(), true, true), counts, Map.of(), detailed ? instances : null);
    }

    private Link link() throws Store.Unavailable {
        Link current = link;
        if (current == null) {
            throw new Store.Unavailable("this instance has left the fleet");
        }
        return current;
    }

    @Override
    public synchronized void start() {
        if (link == null) {
            Store store = new Store(connections, name);
            Poller poller =
                    new Poller(store, applied, () -> listenerThreads.run(registry::getStates), instance::obtain);
            link = new Link(store, poller);
            poller.start();
        }
    }

    @Override
    public synchronized void stop() {
        Link current = link;
        if (current == null) {
            return;
        }
        link = null;
        boolean connected = current.poller.isConnected();
        current.poller.close();
        try (Store store = current.store) {
            if (connected) {
                store.run(READ_PATIENCE, List.of("leave", instance.obtain()));
            }
        } catch (Store.Unavailable lost) {
            LOG.debug("This instance's record is left to expire", lost);
        }
    }

    /** A start-up that fails destroys its beans without stopping them. */
    @Override
    public void destroy() {
        stop();
        listenerThreads.close();
    }

    @Override
    public boolean isRunning() {
        return link != null;
    }

    /** Just inside the connection factory's, and outside whatever brings calls in. */
    @Override
    public int getPhase() {
        return 1;
    }
}
