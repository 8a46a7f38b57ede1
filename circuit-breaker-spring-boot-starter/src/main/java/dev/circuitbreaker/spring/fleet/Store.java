package dev.circuitbreaker.spring.fleet;

import dev.circuitbreaker.core.Command;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.ClassPathResource;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.core.script.RedisScript;

/**
 * Runs {@code fleet.lua}. Connecting can take as long as the application allows, a minute by default, so calls run on a
 * thread of their own and callers stop waiting. With one such thread, a dead Redis has one command of ours queued at most.
 */
final class Store implements AutoCloseable {
    static final ClassPathResource SOURCE = new ClassPathResource("fleet.lua", Store.class);
    private static final String LETTUCE = "org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory";

    private final RedisScript<?> script = RedisScript.of(SOURCE, List.class);
    private final StringRedisTemplate shared;
    private final @Nullable OwnConnection own;
    private final List<String> keys;
    private final ThreadPoolExecutor worker =
            new ThreadPoolExecutor(1, 1, 0, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), Threads.daemons("redis"));

    Store(RedisConnectionFactory connections, String fleet) {
        this.shared = new StringRedisTemplate(connections);
        // By name, since Lettuce may be absent. A subclass may choose its connections in a way of its own.
        this.own = connections.getClass().getName().equals(LETTUCE) ? new OwnConnection(connections) : null;
        // Encoded, a name has no brace or colon to leave its hash tag with.
        String prefix = "circuit-breaker:{" + URLEncoder.encode(fleet, StandardCharsets.UTF_8) + "}:";
        this.keys = Stream.of("commands", "instances", "alive", "tally", "seen")
                .map(prefix::concat)
                .toList();
    }

    List<List<String>> run(Duration patience, List<String> arguments) throws Unavailable {
        return await(patience, () -> execute(arguments));
    }

    /** Stores a command, unless it reaches Redis after the sender has stopped waiting. */
    StoredCommand command(Duration patience, String name, long knownSeq, Command command) throws Unavailable {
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
            return StoredCommand.of(rows.get(0));
        });
    }

    @SuppressWarnings("unchecked") // The script answers with rows of text.
    private List<List<String>> execute(List<String> arguments) {
        Object answer = own != null && own.open()
                ? own.run(script, keys.toArray(String[]::new), arguments.toArray(String[]::new))
                : shared.execute(script, keys, arguments.toArray());
        return (List<List<String>>) answer;
    }

    private <T> T await(Duration patience, Callable<T> work) throws Unavailable {
        FutureTask<T> task = new FutureTask<>(work);
        try {
            worker.execute(task);
            return Threads.await(task, patience)
                    .orElseThrow(() -> new Unavailable("no answer in " + patience.toMillis() + "ms"));
        } catch (CompletionException | RejectedExecutionException failed) {
            throw new Unavailable(failed);
        } finally {
            worker.remove(task);
        }
    }

    @Override
    public void close() {
        Threads.stop(worker);
        if (own != null) {
            own.close();
        }
    }
}
