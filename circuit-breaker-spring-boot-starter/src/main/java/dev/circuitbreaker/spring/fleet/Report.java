package dev.circuitbreaker.spring.fleet;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.core.CircuitBreakerSnapshot;
import dev.circuitbreaker.core.Readings;
import java.util.Comparator;
import java.util.List;

/** What an instance tells the others of each breaker: {@code held} or {@code refusing}, its state, and a key that is not closed. */
final class Report {
    private static final int MAX_BREAKERS = 2000;

    private Report() {}

    /** Returns pairs of name and state for the script, trouble first. Reading a breaker may call its listeners. */
    static List<String> of(CircuitBreakerRegistry registry) {
        return registry.getAll().stream()
                .map(breaker -> List.of(breaker.getName(), describe(breaker)))
                .sorted(Comparator.comparing(pair -> pair.get(1).equals("CLOSED")))
                .limit(MAX_BREAKERS)
                .flatMap(List::stream)
                .toList();
    }

    private static String describe(CircuitBreaker breaker) {
        CircuitBreakerSnapshot seen = breaker.snapshot();
        Readings readings = new Readings(breaker);
        boolean refusing = readings.refused().filter(Readings.Refused::lately).isPresent();
        var keys = readings.keysNotClosed(1);
        String mark = seen.forced() ? "held " : refusing ? "refusing " : "";
        return mark + seen.state() + (keys.isEmpty() ? "" : " " + keys.get(0).getKey());
    }
}
