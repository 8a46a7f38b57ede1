package dev.circuitbreaker.spring.fleet;

import dev.circuitbreaker.spring.setup.SetupException;
import java.time.Duration;

/** Internal. The longest that a starting instance waits for the holds in force. */
public record StartWait(Duration value) {
    private static final Duration LONGEST = Duration.ofMinutes(10);

    /** Stops start-up over a wait that is out of range. */
    public StartWait {
        if (value.isNegative() || value.isZero() || value.compareTo(LONGEST) > 0) {
            throw new SetupException(
                    "circuit-breaker.fleet.start-wait must be positive and at most 10m, but is " + value + ".",
                    "Use a time such as 15s or 500ms. A bare number is seconds.");
        }
    }
}
