package dev.circuitbreaker.spring.actuate;

import static dev.circuitbreaker.core.CircuitState.CLOSED;
import static dev.circuitbreaker.core.CircuitState.HALF_OPEN;
import static dev.circuitbreaker.core.CircuitState.OPEN;
import static java.util.Objects.requireNonNull;

import dev.circuitbreaker.core.CallTimeoutException;
import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.engine.Gate;
import dev.circuitbreaker.core.engine.RecentFailures;
import dev.circuitbreaker.core.engine.Service;
import dev.circuitbreaker.core.engine.Snapshot;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Internal. The one answer to "is anything wrong, and what?", from a breaker's state, its keys, its recent refusals and
 * the other instances. The first thing found gives the label and the summary, and the worst gives the urgency.
 *
 * @param urgency from 0, when it needs no attention, to 4 when it is open here
 * @param states those that it is in anywhere: open, half-open, held, or closed if it is neither of the first two
 * @param since when what the summary tells of began, if that is known
 * @param probeInSeconds when the breaker or key that it tells of makes its next probe
 */
public record BreakerCondition(
        boolean attention,
        int urgency,
        String label,
        String summary,
        List<String> states,
        @Nullable String since,
        @Nullable Long probeInSeconds,
        @Nullable LastCall lastCall) {
    private static final String LATELY_REFUSED = "calls were refused in the last 30s";

    private static final int OPEN_HERE = 4;
    private static final int RECOVERING_HERE = 3;
    private static final int PARTLY_DOWN = 2;
    private static final int WORTH_A_LOOK = 1;

    /** Internal. The latest call of the breaker or key that the summary tells of. */
    public record LastCall(String at, boolean succeeded) {}

    /** {@code subject} is the breaker or key whose state it tells of. */
    private record Finding(
            int urgency,
            String label,
            String summary,
            List<String> states,
            @Nullable Instant since,
            @Nullable Snapshot subject) {
        Finding(int urgency, String label, String summary, String... states) {
            this(urgency, label, summary, List.of(states), null, null);
        }

        Finding about(Snapshot seen) {
            return new Finding(
                    urgency, label, summary, states, seen.notClosedSince().orElse(null), seen);
        }
    }

    static BreakerCondition of(
            CircuitBreaker breaker,
            Snapshot seen,
            Map<CircuitState, Integer> keys,
            boolean holdSetAside,
            Fleet.View fleet) {

        Optional<Snapshot.Refused> refused = seen.refused().filter(Snapshot.Refused::lately);
        List<Finding> found = new ArrayList<>();
        ofState(breaker, seen).ifPresent(found::add);
        ofKeys(Gate.of(breaker).service(), keys).ifPresent(found::add);
        seen.limit().flatMap(limit -> ofLimit(limit, seen, refused)).ifPresent(found::add);
        seen.failing()
                .filter(RecentFailures.Share::isHigh)
                .ifPresent(share -> found.add(new Finding(
                        PARTLY_DOWN, "FAILING", share.failed() + " of the last " + share.calls() + " calls failed")));
        if (holdSetAside) {
            found.add(new Finding(WORTH_A_LOOK, "CLOSED", "the fleet's hold is set aside on this instance"));
        }
        found.addAll(inFleet(breaker.getName(), fleet, "CLOSED HERE", refused.map(run -> ofRefusals(run, seen))));
        return combine(found, "CLOSED", "");
    }

    /** Returns the condition of a breaker that only other instances have. */
    static BreakerCondition elsewhere(String name, Fleet.View fleet) {
        return combine(
                inFleet(name, fleet, "NOT HERE", Optional.empty()),
                "NOT HERE",
                "only other instances have it, such as "
                        + fleet.trouble().getOrDefault(name, Fleet.Trouble.NONE).instance());
    }

    private static Optional<Finding> ofState(CircuitBreaker breaker, Snapshot seen) {
        if (seen.forced()) {
            int urgency = seen.state() == OPEN ? OPEN_HERE : WORTH_A_LOOK;
            return Optional.of(new Finding(urgency, "HELD " + seen.state(), seen.reason(), "held", word(seen.state())));
        }
        if (seen.state() == CLOSED) {
            return Optional.empty();
        }
        CircuitState state = seen.incidentState();
        String summary = timeouts(breaker, seen) + seen.incident();
        return Optional.of(new Finding(state == OPEN ? OPEN_HERE : RECOVERING_HERE, label(state), summary, word(state))
                .about(seen));
    }

    /** Describes the first key that is not closed. */
    private static Optional<Finding> ofKeys(Service service, Map<CircuitState, Integer> keys) {
        int notClosed = keys.getOrDefault(OPEN, 0) + keys.getOrDefault(HALF_OPEN, 0);
        return service.keys().notClosed(1).stream().findFirst().map(key -> {
            Snapshot seen = key.snapshot();
            Stream<CircuitState> others =
                    keys.keySet().stream().filter(state -> notClosed > 1 && keys.getOrDefault(state, 0) > 0);
            return new Finding(
                            PARTLY_DOWN,
                            key.isReplica() ? "REPLICA OUT" : "KEY " + label(seen.incidentState()),
                            (key.isReplica() ? "replica " : "key ") + shown(requireNonNull(key.key()))
                                    + (notClosed > 1 ? ", one of " + notClosed : "") + ": " + seen.incident(),
                            Stream.concat(Stream.of(seen.incidentState()), others)
                                    .map(BreakerCondition::word)
                                    .toArray(String[]::new))
                    .about(seen);
        });
    }

    private static Optional<Finding> ofLimit(int limit, Snapshot seen, Optional<Snapshot.Refused> refused) {
        String full = " is at its limit of " + limit + " at once";
        if (refused.isPresent() && refused.get().byCap()) {
            String key = refused.get().key();
            return Optional.of(new Finding(
                    PARTLY_DOWN,
                    "REFUSING",
                    "calls are refused: " + (key == null ? "it" : "key " + shown(key)) + full,
                    List.of(),
                    refused.get().since(),
                    null));
        }
        return seen.running()
                .filter(running -> running >= limit)
                .map(running -> new Finding(WORTH_A_LOOK, "FULL", "it" + full));
    }

    /** The name's own reason explains only refusals that its own state caused. */
    private static Finding ofRefusals(Snapshot.Refused run, Snapshot seen) {
        String summary = run.key() == null && !run.byCap()
                ? "closed again (" + seen.reason() + "), but it refused calls in the last 30s"
                : LATELY_REFUSED + (run.key() == null ? "" : " for key " + shown(run.key()));
        return new Finding(WORTH_A_LOOK, "CLOSED", summary);
    }

    /** The fleet's refusals count this instance's too, so {@code refusedHere} comes just before them. */
    private static List<Finding> inFleet(String name, Fleet.View fleet, String label, Optional<Finding> refusedHere) {
        List<Finding> found = new ArrayList<>();
        Fleet.Trouble others = fleet.trouble().getOrDefault(name, Fleet.Trouble.NONE);
        for (CircuitState state : List.of(OPEN, HALF_OPEN)) {
            int count = fleet.counts().getOrDefault(name, Map.of()).getOrDefault(state.name(), 0);
            if (count > 0) {
                found.add(new Finding(PARTLY_DOWN, label, word(state) + on(count, others), word(state)));
            }
        }
        if (others.withKeys() > 0) {
            String summary = "keys such as " + shown(others.key()) + " are not closed" + on(others.withKeys(), others);
            found.add(new Finding(PARTLY_DOWN, label, summary, "open"));
        }
        if (others.failing() > 0) {
            found.add(new Finding(PARTLY_DOWN, label, "many calls fail" + on(others.failing(), others)));
        }
        int held = fleet.holds().getOrDefault(name, Map.of()).values().stream().reduce(0, Integer::sum);
        if (held > 0) {
            found.add(new Finding(WORTH_A_LOOK, label, "held" + on(held, others), "held"));
        }
        refusedHere.ifPresent(found::add);
        if (others.refusing() > 0) {
            found.add(new Finding(WORTH_A_LOOK, label, LATELY_REFUSED + on(others.refusing(), others)));
        }
        return found;
    }

    /** The label and the summary are for when nothing was found. */
    private static BreakerCondition combine(List<Finding> found, String label, String summary) {
        if (found.isEmpty()) {
            return new BreakerCondition(false, 0, label, summary, List.of("closed"), null, null, null);
        }
        Set<String> states = new LinkedHashSet<>();
        found.forEach(each -> states.addAll(each.states));
        states.remove("closed");
        if (!states.contains("open") && !states.contains("half-open")) {
            states.add("closed");
        }
        int urgency = found.stream().mapToInt(Finding::urgency).max().orElseThrow();
        Finding first = found.get(0);
        Optional<Snapshot> subject = Optional.ofNullable(first.subject);
        return new BreakerCondition(
                true,
                urgency,
                first.label,
                first.summary,
                List.copyOf(states),
                first.since == null ? null : BreakerView.time(first.since),
                BreakerView.seconds(subject.flatMap(Snapshot::retryAfter)),
                subject.flatMap(Snapshot::lastCall)
                        .map(call -> new LastCall(BreakerView.time(call.at()), call.succeeded()))
                        .orElse(null));
    }

    /** A fixed rule only counts failures. The adaptive one says itself what they are. */
    private static String timeouts(CircuitBreaker breaker, Snapshot seen) {
        Object timeout = breaker.getConfig().toMap().get("call-timeout");
        boolean timedOut = seen.lastFailure().equals(Optional.of(CallTimeoutException.class.getName()));
        return timedOut && timeout != null && !breaker.getConfig().isAdaptive()
                ? "calls time out after " + timeout + ": "
                : "";
    }

    /** Only the first finding is shown, and findings come in the order in which the fleet ranks its instances. */
    private static String on(int instances, Fleet.Trouble others) {
        return (instances == 1 ? " on the instance " : " on " + instances + " instances, such as ") + others.instance();
    }

    private static String shown(String key) {
        return key.isBlank() ? '"' + key + '"' : key;
    }

    private static String label(CircuitState state) {
        return state.name().replace('_', '-');
    }

    private static String word(CircuitState state) {
        return label(state).toLowerCase(Locale.ROOT);
    }
}
