package dev.circuitbreaker.spring.actuate;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.Command;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Internal. All that the endpoint knows of a fleet. No method waits on Redis for more than a second. */
public interface Fleet {
    /** Applies the command on every instance, or returns a warning that says where it was applied. That is at least here. */
    @Nullable
    String send(CircuitBreaker breaker, Command command);

    /** Applies the command here alone, until the next one for the fleet. After a timed hold, the fleet's applies again. */
    void applyHere(CircuitBreaker breaker, Command command);

    /** Returns the fleet's hold on a name, whether or not it is set aside here. */
    @Nullable
    Hold holdOn(String name);

    /** Reads the live instances' states: of all breakers, or in detail of the one named. */
    View view(@Nullable String name);

    /** Internal. This instance's place in the fleet. Until it has read the holds in force, it may be serving through one. */
    record Status(
            String name,
            String instance,
            boolean connected,
            boolean holdsRead,
            @Nullable String problem,
            int silentCount,
            List<Silent> silent) {}

    /** Internal. An instance that has stopped reporting without a goodbye. At most a hundred are listed. */
    record Silent(String instance, long seconds) {}

    /** Internal. A hold, with the time that it has left. */
    record Hold(Command command, Instant givenAt) {}

    /** Internal. The instances on which a name has keys that are not closed, has lately refused calls, or fails many. With one such key, and the instance that is worst off. */
    record Trouble(int withKeys, int refusing, int failing, String key, String instance) {
        static final Trouble NONE = new Trouble(0, 0, 0, "", "");
    }

    /** Internal. One breaker's state on one instance, whose name need not be unique. */
    record Instance(
            String id,
            String state,
            boolean held,
            @Nullable Boolean refusing,
            @Nullable Boolean failing,
            @Nullable String keyNotClosed) {}

    /**
     * Internal. Instances by breaker and state, those of them that are held, and for one breaker the instances themselves.
     * Empty without Redis.
     */
    record View(
            @Nullable Status status,
            Map<String, Map<String, Integer>> counts,
            Map<String, Map<String, Integer>> holds,
            Map<String, Trouble> trouble,
            @Nullable List<Instance> instances) {
        static final View NONE = new View(null, Map.of(), Map.of(), Map.of(), null);
    }
}
