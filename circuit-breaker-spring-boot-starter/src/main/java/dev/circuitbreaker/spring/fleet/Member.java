package dev.circuitbreaker.spring.fleet;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.core.Command;
import dev.circuitbreaker.spring.actuate.Fleet;
import dev.circuitbreaker.spring.setup.InstanceName;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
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
    private final InstanceName instance;
    private final AppliedCommands applied;
    private final Views views = new Views();
    private final Supplier<Poller> newPoller;

    /** Each is started once at most, so stopping leaves a new one here. */
    private volatile Poller poller;

    private volatile boolean running;
    private boolean joined;

    Member(
            FleetName name,
            InstanceName instance,
            StartWait startWait,
            PollPeriod period,
            RedisConnectionFactory connections,
            CircuitBreakerRegistry registry) {
        this.name = name.value();
        this.instance = instance;
        this.applied = new AppliedCommands(registry);
        this.newPoller = () -> new Poller(
                new Store(connections, name.value()),
                applied,
                () -> Report.of(registry),
                () -> instance.get() + "/" + instance.id(),
                period.value(),
                startWait.value());
        this.poller = newPoller.get();
    }

    @Override
    public @Nullable String send(CircuitBreaker breaker, Command command) {
        try {
            String target = breaker.getName();
            applied.learn(poller.store.command(COMMAND_PATIENCE, target, applied.seq(target), command));
            poller.confirmWrite();
            return null;
        } catch (Unavailable lost) {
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
    public @Nullable Hold holdOn(String breaker) {
        return applied.holdOn(breaker);
    }

    @Override
    public View view(@Nullable String breaker) {
        try {
            if (poller.contact.isConnected()) {
                poller.freshen();
                List<List<String>> rows =
                        poller.store.run(READ_PATIENCE, breaker == null ? List.of("list") : List.of("detail", breaker));
                List<String> head = rows.get(0);
                return views.read(
                        status(true, Integer.parseInt(head.get(1)), Views.silent(head)), rows, breaker != null);
            }
        } catch (Unavailable lost) {
            LOG.debug("No view of the fleet", lost);
        }
        return new View(status(false, 0, List.of()), Map.of(), Map.of(), Map.of(), null);
    }

    private Status status(boolean connected, int silentCount, List<Silent> silent) {
        return new Status(
                name,
                instance.get(),
                connected,
                poller.contact.hasReadHolds(),
                poller.contact.problem(),
                silentCount,
                silent);
    }

    /** Joins the fleet, unless that is done, and waits for the holds. The first breaker calls this. */
    synchronized void join() {
        if (!joined) {
            joined = true;
            poller.awaitHolds();
            poller.start();
        }
    }

    /**
     * Runs before the web server starts. If an early join failed, as it does before the connection factory has started,
     * this tries again with what is left of the wait.
     */
    @Override
    public synchronized void start() {
        if (joined) {
            poller.awaitHolds();
        } else {
            join();
        }
        running = true;
    }

    @Override
    public synchronized void stop() {
        running = false;
        joined = false;
        poller.close();
        poller = newPoller.get();
    }

    /** A start-up that fails destroys its beans without stopping them. */
    @Override
    public void destroy() {
        stop();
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
