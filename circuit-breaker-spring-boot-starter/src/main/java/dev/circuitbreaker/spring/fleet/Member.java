package dev.circuitbreaker.spring.fleet;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.core.Command;
import dev.circuitbreaker.spring.actuate.Fleet;
import dev.circuitbreaker.spring.setup.InstanceName;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.context.SmartLifecycle;
import org.springframework.data.redis.connection.RedisConnectionFactory;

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
    private final Views views = new Views();
    private final InstanceName instance;

    private final Duration startWait;
    private final Duration period;
    private volatile @Nullable Link link;
    private volatile boolean running;
    private long waitLeftNanos;

    private record Link(Store store, Poller poller, HoldKeeper keeper) {}

    Member(
            FleetName name,
            InstanceName instance,
            StartWait startWait,
            PollPeriod period,
            RedisConnectionFactory connections,
            CircuitBreakerRegistry registry) {
        this.name = name.value();
        this.instance = instance;
        this.startWait = startWait.value();
        this.period = period.value();
        this.connections = connections;
        this.registry = registry;
        this.applied = new AppliedCommands(registry, listenerThreads);
    }

    @Override
    public @Nullable String send(CircuitBreaker breaker, Command command) {
        try {
            String target = breaker.getName();
            Link current = link();
            Store.Receipt receipt = current.store.command(COMMAND_PATIENCE, target, applied.seq(target), command);
            applied.learn(receipt.command());
            current.poller.confirmWrite();
            return receipt.unreached() == 0
                    ? null
                    : "Applied on all instances but the " + receipt.unreached()
                            + " on version 1.0, because a bad record"
                            + " has used up this breaker's sequence numbers. They follow once they restart.";
        } catch (Unavailable lost) {
            applyHere(breaker, command);
            return "Applied on this instance only, because Redis did not confirm it (" + lost.getMessage()
                    + "). Send it again when Redis is back.";
        }
    }

    @Override
    public void applyHere(CircuitBreaker breaker, Command command) {
        applied.applyHere(breaker, command);
        Link current = link;
        if (current != null) {
            current.keeper.wake();
        }
    }

    @Override
    public boolean hasGiven(CircuitBreaker breaker) {
        return applied.follows(breaker);
    }

    @Override
    public @Nullable Hold holdOn(String breaker) {
        return applied.holdOn(breaker);
    }

    @Override
    public View view(@Nullable String breaker) {
        Link current = link;
        try {
            if (current != null && current.poller.contact().isConnected()) {
                current.poller.freshen();
                List<List<String>> rows = current.store.run(
                        READ_PATIENCE, breaker == null ? List.of("list") : List.of("detail", breaker));
                return views.read(status(current, true), rows, breaker != null);
            }
        } catch (Unavailable lost) {
            LOG.debug("No view of the fleet", lost);
        }
        return new View(status(current, false), Map.of(), Map.of(), Map.of(), null);
    }

    private Status status(@Nullable Link current, boolean connected) {
        return new Status(
                name,
                instance.get(),
                connected,
                current != null && current.poller.contact().hasReadHolds(),
                current == null ? null : current.poller.contact().problem());
    }

    private Link link() throws Unavailable {
        Link current = link;
        if (current == null) {
            throw new Unavailable("this instance has left the fleet");
        }
        return current;
    }

    /** Joins the fleet, unless that is done, and waits for the holds. The first breaker calls this. */
    synchronized void join() {
        if (link != null) {
            return;
        }
        Store store = new Store(connections, name);
        Poller poller = new Poller(
                store,
                applied,
                () -> listenerThreads.run(() -> Report.of(registry)),
                () -> instance.get() + "/" + instance.id(),
                period);
        HoldKeeper keeper = new HoldKeeper(applied, period);
        link = new Link(store, poller, keeper);
        waitLeftNanos = startWait.toNanos();
        awaitHolds(poller);
        poller.start();
        keeper.start();
    }

    /**
     * Runs before the web server starts. If an early join failed, as it does before the connection factory has started,
     * this tries again with what is left of the wait.
     */
    @Override
    public synchronized void start() {
        Link early = link;
        if (early == null) {
            join();
        } else {
            awaitHolds(early.poller);
        }
        running = true;
    }

    private void awaitHolds(Poller poller) {
        if (!poller.contact().hasReadHolds() && waitLeftNanos > 0) {
            long deadline = System.nanoTime() + waitLeftNanos;
            poller.awaitHolds(deadline);
            waitLeftNanos = deadline - System.nanoTime();
        }
    }

    @Override
    public synchronized void stop() {
        running = false;
        Link current = link;
        if (current != null) {
            link = null;
            current.keeper.close();
            current.poller.close();
            current.store.close();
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
        return running;
    }

    /** Just inside the connection factory's, and outside whatever brings calls in. */
    @Override
    public int getPhase() {
        return 1;
    }
}
