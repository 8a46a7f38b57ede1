package dev.circuitbreaker.spring.actuate;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.Command;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Internal. All that the endpoint knows of a fleet. No method waits on Redis for more than a second. */
public interface Fleet {
    /** Applies the command on every instance. If Redis does not take it, applies it here alone and returns a warning. */
    @Nullable
    String send(CircuitBreaker breaker, Command command);

    /** Applies the command here alone, until the next one for the fleet. */
    void applyHere(CircuitBreaker breaker, Command command);

    /** Reads the live instances' states: of all breakers, or in detail of the one named. */
    View view(@Nullable String name);

    /** Internal. This instance's place in the fleet. */
    record Status(String name, String instance, boolean connected) {}

    /** Internal. One breaker's state on one instance. */
    record Instance(String id, String state) {}

    /** Internal. Instances by breaker and state, and for one breaker the instances themselves. Empty without Redis. */
    record View(
            @Nullable Status status,
            Map<String, Map<String, Integer>> counts,
            @Nullable List<Instance> instances) {
        static final View NONE = new View(null, Map.of(), null);
    }
}
