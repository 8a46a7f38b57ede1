package dev.circuitbreaker.spring.actuate;

import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.Command;
import dev.circuitbreaker.spring.setup.Names;
import java.security.Principal;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.util.StringUtils;

/** Reads a POST's fields. A bad one is an {@link IllegalArgumentException} that names it. */
final class Commands {
    private static final List<String> FIELDS = List.of("state", "duration", "reason", "scope", "instance");
    private static final int MAX_NAMED = 10;
    private static final int MAX_NAME_LENGTH = 40;

    /** Where one part of {@code 1h30m} or {@code 9m 58s} ends and the next begins. */
    private static final Pattern BETWEEN_PARTS = Pattern.compile("(?<=[a-z])\\s*(?=\\d)");

    private Commands() {}

    /** Refuses a field that looks like a misspelt one of ours, and returns a warning that names any other unknown ones. */
    static @Nullable String checkFields(List<String> given) {
        if (given.stream().anyMatch(field -> field.matches("(?i)keys?"))) {
            throw new IllegalArgumentException(
                    "a command acts on all the keys of a name, so it cannot take 'key'."
                            + " To command one host, list it under circuit-breaker.services.<name>.hosts."
                            + " To command one tenant, send its calls through a method with a @CircuitProtected name of its own");
        }
        List<String> unknown = given.stream()
                .filter(field -> !FIELDS.contains(field))
                .map(field -> StringUtils.truncate(field, MAX_NAME_LENGTH))
                .toList();
        for (String field : unknown) {
            Names.nearMiss(field, FIELDS).ifPresent(meant -> {
                throw new IllegalArgumentException(
                        "'" + field + "' is not a known field. Did you mean '" + meant + "'?");
            });
        }
        return unknown.isEmpty()
                ? null
                : "Ignored the unknown fields "
                        + unknown.stream().limit(MAX_NAMED).toList() + ". The fields are " + FIELDS + ".";
    }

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
            String written = text.strip().toLowerCase(Locale.ROOT);
            // A bare number is seconds only by itself: 1h30 is more likely to mean minutes.
            Stream<String> parts =
                    written.matches("\\d.*[a-z]") ? BETWEEN_PARTS.splitAsStream(written) : Stream.of(text.strip());
            return parts.map(part -> DurationStyle.detectAndParse(part, ChronoUnit.SECONDS))
                    .reduce(Duration.ZERO, Duration::plus);
        } catch (IllegalArgumentException | ArithmeticException unreadable) {
            throw new IllegalArgumentException(
                    "duration must be a whole number followed at once by s, m, h or d, such as 90s, 10m or 1h30m",
                    unreadable);
        }
    }
}
