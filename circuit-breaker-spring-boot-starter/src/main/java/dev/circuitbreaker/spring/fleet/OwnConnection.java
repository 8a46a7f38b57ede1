package dev.circuitbreaker.spring.fleet;

import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisNoScriptException;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.api.sync.RedisScriptingCommands;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.api.StatefulRedisClusterConnection;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.script.RedisScript;

/**
 * A connection for the fleet alone, from the application's Lettuce client. The application's shared one waits up to 30 s
 * between attempts to reconnect, and is not ours to close. This one is replaced when it fails.
 */
final class OwnConnection implements Connection {
    /** How long an answer may take. An open connection is kept at least this long, to spare a Redis that struggles. */
    private static final Duration PATIENCE = Duration.ofSeconds(5);

    private final LettuceConnectionFactory factory;
    private final Connection shared;
    private volatile @Nullable Opened opened;
    private boolean failed;

    private record Opened(
            StatefulConnection<String, String> connection, RedisScriptingCommands<String, String> commands, long at) {
        Opened(StatefulConnection<String, String> connection, RedisScriptingCommands<String, String> commands) {
            this(connection, commands, System.nanoTime());
            connection.setTimeout(PATIENCE);
        }
    }

    OwnConnection(RedisConnectionFactory factory, Connection shared) {
        this.factory = (LettuceConnectionFactory) factory;
        this.shared = shared;
    }

    @Override
    public Object run(RedisScript<?> script, List<String> keys, List<String> arguments) {
        Opened current = opened;
        if (current == null
                || !current.connection.isOpen()
                || (failed && System.nanoTime() - current.at > PATIENCE.toNanos())) {
            close();
            current = open();
            opened = current;
        }
        if (current == null) {
            return shared.run(script, keys, arguments);
        }
        failed = true;
        Object answer = eval(current.commands, script, keys.toArray(String[]::new), arguments.toArray(String[]::new));
        failed = false;
        return answer;
    }

    private static Object eval(
            RedisScriptingCommands<String, String> redis, RedisScript<?> script, String[] keys, String[] arguments) {
        try {
            return redis.evalsha(script.getSha1(), ScriptOutputType.MULTI, keys, arguments);
        } catch (RedisNoScriptException unknown) {
            return redis.eval(script.getScriptAsString(), ScriptOutputType.MULTI, keys, arguments);
        }
    }

    /** Returns null for a client with no address of its own, as with a fixed list of a master and its replicas. */
    private @Nullable Opened open() {
        AbstractRedisClient client = factory.getRequiredNativeClient();
        if (client instanceof RedisClusterClient cluster) {
            if (failed) {
                // A replica may have taken over, which Lettuce does not look for unless it is told to.
                cluster.refreshPartitions();
            }
            StatefulRedisClusterConnection<String, String> connection = cluster.connect();
            return new Opened(connection, connection.sync());
        }
        try {
            StatefulRedisConnection<String, String> connection = ((RedisClient) client).connect();
            return new Opened(connection, connection.sync());
        } catch (IllegalStateException noAddress) {
            return null;
        }
    }

    @Override
    public void close() {
        Opened current = opened;
        opened = null;
        if (current != null) {
            current.connection.close();
        }
    }
}
