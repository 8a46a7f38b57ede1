package dev.circuitbreaker.spring.fleet;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.core.engine.Gate;
import dev.circuitbreaker.core.engine.RecentFailures;
import dev.circuitbreaker.core.engine.Snapshot;
import java.util.Comparator;
import java.util.List;

/** What an instance tells the others of each breaker: {@code held}, {@code failing} or {@code refusing}, its state, and a key that is not closed. */
final class Report {
    private static final int MAX_BREAKERS = 2000;

    private Report() {}

    /** Returns pairs of name and state for the script, trouble first. It runs no listener. */
    static List<String> of(CircuitBreakerRegistry registry) {
        return registry.getAll().stream()
                .map(breaker -> List.of(breaker.getName(), describe(breaker)))
                .sorted(Comparator.comparing(pair -> pair.get(1).equals("CLOSED")))
                .limit(MAX_BREAKERS)
                .flatMap(List::stream)
                .toList();
    }

    private static String describe(CircuitBreaker breaker) {
        Snapshot seen = Gate.of(breaker).snapshot();
        boolean refusing = seen.refused().filter(Snapshot.Refused::lately).isPresent();
        List<Gate> keys = Gate.of(breaker).service().keys().notClosed(1);
        String mark = seen.forced()
                ? "held "
                : seen.failing().filter(RecentFailures.Share::isHigh).isPresent()
                        ? "failing "
                        : refusing ? "refusing " : "";
        return mark + seen.state() + (keys.isEmpty() ? "" : " " + keys.get(0).key());
    }
}
