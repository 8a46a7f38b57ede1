package dev.circuitbreaker.spring.fleet;

import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisNoScriptException;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.api.sync.RedisScriptingCommands;
import io.lettuce.core.cluster.RedisClusterClient;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.script.RedisScript;

/**
 * A connection for the fleet alone, from the application's Lettuce client. The application's shared one waits up to 30 s
 * between attempts to reconnect, and is not ours to close. This one is replaced when it fails. One thread uses it.
 */
final class OwnConnection {
    /** How long an answer may take. An open connection is kept at least this long, to spare a Redis that struggles. */
    private static final Duration PATIENCE = Duration.ofSeconds(5);

    private final LettuceConnectionFactory factory;
    private volatile @Nullable Opened opened;
    private boolean failed;

    private record Opened(
            StatefulConnection<String, String> connection, RedisScriptingCommands<String, String> commands, long at) {
        Opened(StatefulConnection<String, String> connection, RedisScriptingCommands<String, String> commands) {
            this(connection, commands, System.nanoTime());
            connection.setTimeout(PATIENCE);
        }
    }

    OwnConnection(RedisConnectionFactory factory) {
        this.factory = (LettuceConnectionFactory) factory;
    }

    /** Connects if need be, and returns whether there is a connection to run a script on. */
    boolean open() {
        Opened current = opened;
        if (current == null
                || !current.connection.isOpen()
                || (failed && System.nanoTime() - current.at > PATIENCE.toNanos())) {
            close();
            opened = connect();
        }
        return opened != null;
    }

    Object run(RedisScript<?> script, String[] keys, String[] arguments) {
        RedisScriptingCommands<String, String> redis = Objects.requireNonNull(opened).commands;
        failed = true;
        Object answer;
        try {
            answer = redis.evalsha(script.getSha1(), ScriptOutputType.MULTI, keys, arguments);
        } catch (RedisNoScriptException unknown) {
            answer = redis.eval(script.getScriptAsString(), ScriptOutputType.MULTI, keys, arguments);
        }
        failed = false;
        return answer;
    }

    /** Returns null for a client with no address of its own, as with a fixed list of a master and its replicas. */
    private @Nullable Opened connect() {
        AbstractRedisClient client = factory.getRequiredNativeClient();
        if (client instanceof RedisClusterClient cluster) {
            if (failed) {
                // A replica may have taken over, which Lettuce does not look for unless it is told to.
                cluster.refreshPartitions();
            }
            var connection = cluster.connect();
            return new Opened(connection, connection.sync());
        }
        try {
            var connection = ((RedisClient) client).connect();
            return new Opened(connection, connection.sync());
        } catch (IllegalStateException noAddress) {
            return null;
        }
    }

    void close() {
        Opened current = opened;
        opened = null;
        if (current != null) {
            current.connection.close();
        }
    }
}
