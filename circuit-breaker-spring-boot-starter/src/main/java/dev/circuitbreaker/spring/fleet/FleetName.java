package dev.circuitbreaker.spring.fleet;

import dev.circuitbreaker.spring.setup.Library;
import dev.circuitbreaker.spring.setup.SetupException;
import org.jspecify.annotations.Nullable;

/** Internal. The name that makes instances one fleet. Making one checks that the application can have a fleet. */
public record FleetName(String value) {
    /** The key that holds it. */
    public static final String KEY = "circuit-breaker.fleet.name";

    static final String REDIS = "org.springframework.data.redis.core.StringRedisTemplate";

    /** Stops start-up over a bad name, or without Spring Data Redis. */
    public static FleetName checked(String value, @Nullable ClassLoader loader) {
        if (value.isBlank() || value.length() > 200) {
            throw new SetupException(
                    KEY + " must be 1 to 200 characters long, and not blank.",
                    "Give a name, or remove the key to run without a fleet.");
        }
        if (!Library.REDIS.isPresent(loader)) {
            throw new SetupException(
                    KEY + " is set, but Spring Data Redis is not on the class path.",
                    "Add spring-boot-starter-data-redis, or remove the key to run without a fleet.");
        }
        return new FleetName(value.strip());
    }
}
