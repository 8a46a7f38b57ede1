package dev.circuitbreaker.spring.fleet;

import dev.circuitbreaker.core.Command;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.springframework.core.io.ClassPathResource;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.core.script.RedisScript;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/**
 * Runs {@code fleet.lua}. Connecting can take as long as the application allows, a minute by default, so calls run on a
 * thread of their own and callers stop waiting. With one such thread, a dead Redis has one command of ours queued at most.
 */
final class Store implements AutoCloseable {
    static final ClassPathResource SOURCE = new ClassPathResource("fleet.lua", Store.class);

    private final RedisScript<?> script = RedisScript.of(SOURCE, List.class);
    private final Connection redis;
    private final List<String> keys;
    private final ThreadPoolExecutor worker = new ThreadPoolExecutor(
            1, 1, 0, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), daemons("circuit-breaker-fleet-redis-"));

    /** A command as Redis took it, and the number of live instances on 1.0 that will not follow it. */
    record Receipt(StoredCommand command, int unreached) {}

    Store(RedisConnectionFactory connections, String fleet) {
        this.redis = Connection.to(connections);
        // Encoded, a name has no brace or colon to leave its hash tag with.
        String prefix = "circuit-breaker:{" + URLEncoder.encode(fleet, StandardCharsets.UTF_8) + "}:";
        this.keys = Stream.of("commands", "instances", "alive", "tally")
                .map(prefix::concat)
                .toList();
    }

    static ThreadFactory daemons(String name) {
        CustomizableThreadFactory threads = new CustomizableThreadFactory(name);
        threads.setDaemon(true);
        return threads;
    }

    List<List<String>> run(Duration patience, List<String> arguments) throws Unavailable {
        return await(patience, () -> execute(arguments));
    }

    /** Stores a command, unless it reaches Redis after the sender has stopped waiting. */
    Receipt command(Duration patience, String name, long knownSeq, Command command) throws Unavailable {
        long deadline = System.nanoTime() + patience.toNanos();
        return await(patience, () -> {
            long now = Long.parseLong(execute(List.of("time")).get(0).get(0));
            Duration duration = command.duration();
            List<List<String>> rows = execute(List.of(
                    "command",
                    Long.toString(now + TimeUnit.NANOSECONDS.toMillis(deadline - System.nanoTime())),
                    name,
                    Long.toString(knownSeq),
                    command.state().name(),
                    duration == null ? "" : Long.toString(Math.max(1, duration.toMillis())),
                    Objects.toString(command.reason(), ""),
                    Objects.toString(command.by(), "")));
            return new Receipt(
                    StoredCommand.of(rows.get(0)), Integer.parseInt(rows.get(1).get(0)));
        });
    }

    @SuppressWarnings("unchecked") // The script answers with rows of text.
    private List<List<String>> execute(List<String> arguments) {
        return (List<List<String>>) redis.run(script, keys, arguments);
    }

    private <T> T await(Duration patience, Callable<T> work) throws Unavailable {
        FutureTask<T> task = new FutureTask<>(work);
        try {
            worker.execute(task);
            return task.get(patience.toNanos(), TimeUnit.NANOSECONDS);
        } catch (TimeoutException late) {
            throw new Unavailable("no answer in " + patience.toMillis() + "ms");
        } catch (ExecutionException | RejectedExecutionException failed) {
            throw new Unavailable(failed);
        } catch (InterruptedException stopping) {
            Thread.currentThread().interrupt();
            throw new Unavailable("interrupted");
        } finally {
            worker.remove(task);
        }
    }

    static void stop(ExecutorService threads) {
        threads.shutdownNow();
        try {
            threads.awaitTermination(1, TimeUnit.SECONDS);
        } catch (InterruptedException hurried) {
            Thread.currentThread().interrupt();
        }
    }

    @Override
    public void close() {
        stop(worker);
        redis.close();
    }
}
