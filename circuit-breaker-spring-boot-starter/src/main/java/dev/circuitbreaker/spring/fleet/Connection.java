package dev.circuitbreaker.spring.fleet;

import java.util.List;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.core.script.RedisScript;

/** A way to run a script in the application's Redis. One thread uses it at a time. */
interface Connection extends AutoCloseable {
    Object run(RedisScript<?> script, List<String> keys, List<String> arguments);

    @Override
    default void close() {}

    static Connection to(RedisConnectionFactory factory) {
        StringRedisTemplate template = new StringRedisTemplate(factory);
        Connection shared = (script, keys, arguments) -> template.execute(script, keys, arguments.toArray());
        // By name, since Lettuce may be absent. A subclass may choose its connections in a way of its own.
        return factory.getClass()
                        .getName()
                        .equals("org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory")
                ? new OwnConnection(factory, shared)
                : shared;
    }
}
