package dev.circuitbreaker.spring.fleet;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.core.CircuitBreakerSnapshot;
import dev.circuitbreaker.core.Readings;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What an instance tells the others of each breaker: {@code held} or {@code refusing}, its state, and a key that is not closed. */
record Report(Map<String, String> states) {
    static final Report EMPTY = new Report(Map.of());

    private static final int MAX_BREAKERS = 2000;

    /** Reading a breaker may call its listeners. */
    static Report of(CircuitBreakerRegistry registry) {
        Map<String, String> states = new HashMap<>();
        for (CircuitBreaker breaker : registry.getAll()) {
            CircuitBreakerSnapshot seen = breaker.snapshot();
            Readings readings = new Readings(breaker);
            boolean refusing =
                    readings.refused().filter(Readings.Refused::lately).isPresent();
            String key = readings.keysNotClosed(1).stream()
                    .map(first -> " " + first.getKey())
                    .collect(Collectors.joining());
            states.put(breaker.getName(), (seen.forced() ? "held " : refusing ? "refusing " : "") + seen.state() + key);
        }
        return new Report(states);
    }

    /** Returns pairs of name and state for the script, trouble first. */
    List<String> arguments() {
        return states.entrySet().stream()
                .sorted(Comparator.comparing(entry -> entry.getValue().equals("CLOSED")))
                .limit(MAX_BREAKERS)
                .flatMap(entry -> Stream.of(entry.getKey(), entry.getValue()))
                .toList();
    }
}
