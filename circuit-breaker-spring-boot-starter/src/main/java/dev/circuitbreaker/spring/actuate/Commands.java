package dev.circuitbreaker.spring.actuate;

import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.Command;
import java.security.Principal;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.convert.DurationStyle;

/** Reads a POST's fields. A bad one is an {@link IllegalArgumentException} that names it. */
final class Commands {
    private Commands() {}

    static Command parse(
            @Nullable String state, @Nullable String duration, @Nullable String reason, @Nullable Principal principal) {
        return new Command(
                state(state),
                duration == null ? null : duration(duration),
                reason,
                principal == null ? null : principal.getName());
    }

    static boolean isForFleet(@Nullable String scope, boolean hasFleet) {
        if (scope == null || (hasFleet && scope.equalsIgnoreCase("fleet"))) {
            return hasFleet;
        }
        if (scope.equalsIgnoreCase("instance")) {
            return false;
        }
        throw new IllegalArgumentException(
                hasFleet
                        ? "scope must be 'fleet' or 'instance'"
                        : "scope must be 'instance', since circuit-breaker.fleet.name is not set");
    }

    private static CircuitState state(@Nullable String text) {
        return Stream.of(CircuitState.OPEN, CircuitState.CLOSED)
                .filter(state -> state.name().equalsIgnoreCase(text))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("state must be 'open' or 'closed'"));
    }

    private static Duration duration(String text) {
        try {
            return DurationStyle.detectAndParse(text.strip(), ChronoUnit.SECONDS);
        } catch (IllegalArgumentException unreadable) {
            throw new IllegalArgumentException(
                    "duration must be a whole number with a unit, such as 90s, 10m or PT10M", unreadable);
        }
    }
}
