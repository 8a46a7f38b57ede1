package dev.circuitbreaker.spring.fleet;

import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.testsupport.Redis;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.springframework.core.io.ClassPathResource;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.core.script.RedisScript;

/** Plays an instance on 1.2.0. It runs that release's script, which must not be edited, and keeps that release's rules. */
final class OldInstance implements AutoCloseable {
    static final String ID = "old/0a1b2c3d";
    private static final List<String> KEYS =
            Fleets.KEYS.stream().limit(4).map(Fleets.PREFIX::concat).toList();

    private final RedisScript<?> script;
    private final LettuceConnectionFactory connections;
    private final Map<String, List<String>> known = new HashMap<>();

    OldInstance(Redis redis) {
        script = RedisScript.of(new ClassPathResource("fleet-1.2.0.lua"), List.class);
        connections = Node.connections(redis);
        connections.afterPropertiesSet();
    }

    /** Polls once with {@code pay} in the given state, and returns the state, time left, reason and author of its command. */
    List<String> poll(CircuitState state) {
        List<List<String>> rows = run("sync", ID, "", "true", "pay", state.name());
        for (List<String> row : rows.subList(1, rows.size())) {
            if (row.size() > 2 && Long.parseLong(row.get(2)) > seq(row.get(0))) {
                known.put(row.get(0), row);
            }
        }
        known.forEach((name, row) -> run("restore", name, row.get(1)));
        return known.containsKey("pay") ? known.get("pay").subList(4, 8) : List.of();
    }

    void send(CircuitState state, String millis, String reason, String by) {
        run("command", "" + Long.MAX_VALUE, "pay", "" + seq("pay"), state.name(), millis, reason, by);
    }

    private long seq(String name) {
        return known.containsKey(name) ? Long.parseLong(known.get(name).get(2)) : 0;
    }

    @SuppressWarnings("unchecked") // The script answers with rows of text.
    List<List<String>> run(String... arguments) {
        return (List<List<String>>) new StringRedisTemplate(connections).execute(script, KEYS, (Object[]) arguments);
    }

    @Override
    public void close() {
        connections.destroy();
    }
}
