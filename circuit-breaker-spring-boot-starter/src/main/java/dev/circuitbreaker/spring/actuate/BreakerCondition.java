package dev.circuitbreaker.spring.actuate;

import static dev.circuitbreaker.core.CircuitState.CLOSED;
import static dev.circuitbreaker.core.CircuitState.HALF_OPEN;
import static dev.circuitbreaker.core.CircuitState.OPEN;

import dev.circuitbreaker.core.CallTimeoutException;
import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerSnapshot;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.Readings;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/**
 * Internal. The one answer to "is anything wrong, and what?", from a breaker's state, its keys, its recent refusals and
 * the other instances. The first thing found gives the label and the summary.
 *
 * @param urgency from 0, when it needs no attention, to 4 when it is open here
 * @param states those that it is in anywhere: open, half-open, held, or closed if it is neither of the first two
 */
public record BreakerCondition(boolean attention, int urgency, String label, String summary, List<String> states) {
    private static final BreakerCondition WELL = new BreakerCondition(false, 0, "CLOSED", "", List.of());

    static BreakerCondition of(
            CircuitBreaker breaker,
            CircuitBreakerSnapshot seen,
            Map<CircuitState, Integer> keys,
            boolean holdSetAside,
            Fleet.View fleet) {
        Readings readings = new Readings(breaker);
        List<BreakerCondition> found = new ArrayList<>();
        if (seen.forced()) {
            found.add(trouble(
                    seen.state() == OPEN ? 4 : 1, "HELD " + seen.state(), seen.reason(), "held", word(seen.state())));
        } else if (seen.state() != CLOSED) {
            Readings.Incident incident = readings.incident();
            String state = word(incident.state());
            found.add(trouble(
                    incident.state() == OPEN ? 4 : 3,
                    state.toUpperCase(Locale.ROOT),
                    timeouts(breaker, seen) + incident.cause(),
                    state));
        }
        int notClosed = keys.getOrDefault(OPEN, 0) + keys.getOrDefault(HALF_OPEN, 0);
        for (var key : notClosed == 0 ? List.<Map.Entry<String, Readings>>of() : readings.keysNotClosed(1)) {
            Readings.Incident incident = key.getValue().incident();
            String summary =
                    "key " + key.getKey() + (notClosed > 1 ? ", one of " + notClosed : "") + ": " + incident.cause();
            found.add(trouble(
                    2, "KEY " + word(incident.state()).toUpperCase(Locale.ROOT), summary, word(incident.state())));
            keys.forEach(
                    (state, count) -> found.add(count > 0 && notClosed > 1 ? trouble(2, "", "", word(state)) : WELL));
        }
        Optional<Readings.Refused> refused = readings.refused().filter(Readings.Refused::lately);
        String limit = "at its limit of " + seen.limit().orElse(0) + " at once";
        if (refused.isPresent() && refused.get().byCap() && seen.limit().isPresent()) {
            String key = refused.get().key();
            found.add(trouble(
                    2, "REFUSING", "calls are refused: " + (key == null ? "it" : "key " + key) + " is " + limit));
        } else if (seen.limit().isPresent()
                && seen.running().orElse(0) >= seen.limit().get()) {
            found.add(trouble(1, "FULL", "it is " + limit));
        }
        if (holdSetAside) {
            found.add(trouble(1, "CLOSED", "the fleet's hold is set aside on this instance"));
        }
        List<BreakerCondition> others = inFleet(breaker.getName(), fleet, "CLOSED HERE");
        if (refused.isPresent()) {
            // Before the fleet's refusals, which count this instance too.
            others.add(
                    others.size() - 1,
                    trouble(1, "CLOSED", "closed again, with calls refused in the last 30s: " + seen.reason()));
        }
        found.addAll(others);
        return combine(found, "CLOSED", seen.history().isEmpty() ? "" : seen.reason());
    }

    /** Returns the condition of a breaker that only other instances have. */
    static BreakerCondition elsewhere(String name, Fleet.View fleet) {
        return combine(inFleet(name, fleet, "NOT HERE"), "NOT HERE", "only other instances have it");
    }

    private static List<BreakerCondition> inFleet(String name, Fleet.View fleet, String label) {
        List<BreakerCondition> found = new ArrayList<>();
        for (CircuitState state : List.of(OPEN, HALF_OPEN)) {
            int count = fleet.counts().getOrDefault(name, Map.of()).getOrDefault(state.name(), 0);
            found.add(count > 0 ? trouble(2, label, word(state) + on(count), word(state)) : WELL);
        }
        int held = fleet.holds().getOrDefault(name, Map.of()).values().stream()
                .mapToInt(Integer::intValue)
                .sum();
        Fleet.Trouble others = fleet.trouble().getOrDefault(name, Fleet.Trouble.NONE);
        String key = "keys such as " + others.key() + " are not closed" + on(others.withKeys());
        found.add(others.withKeys() > 0 ? trouble(2, label, key, "open") : WELL);
        found.add(held > 0 ? trouble(1, label, "held" + on(held), "held") : WELL);
        found.add(
                others.refusing() > 0
                        ? trouble(1, label, "calls were refused in the last 30s" + on(others.refusing()))
                        : WELL);
        return found;
    }

    private static BreakerCondition combine(List<BreakerCondition> found, String label, String summary) {
        BreakerCondition first = found.stream()
                .filter(BreakerCondition::attention)
                .findFirst()
                .orElse(new BreakerCondition(false, 0, label, summary, List.of()));
        List<String> states = new ArrayList<>(
                found.stream().flatMap(each -> each.states.stream()).distinct().toList());
        states.remove("closed");
        if (!states.contains("open") && !states.contains("half-open")) {
            states.add("closed");
        }
        return new BreakerCondition(first.attention, first.urgency, first.label, first.summary, states);
    }

    private static BreakerCondition trouble(int urgency, String label, String summary, String... states) {
        return new BreakerCondition(true, urgency, label, summary, List.of(states));
    }

    /** A fixed rule only counts failures. The adaptive one says itself what they are. */
    private static String timeouts(CircuitBreaker breaker, CircuitBreakerSnapshot seen) {
        Object timeout = breaker.getConfig().toMap().get("call-timeout");
        boolean timedOut = seen.lastFailure().equals(Optional.of(CallTimeoutException.class.getName()));
        return timedOut && timeout != null && !breaker.getConfig().isAdaptive()
                ? "calls time out after " + timeout + ": "
                : "";
    }

    private static String on(int instances) {
        return " on " + instances + (instances == 1 ? " instance" : " instances");
    }

    private static String word(CircuitState state) {
        return state.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
