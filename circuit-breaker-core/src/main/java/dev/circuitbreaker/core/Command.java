package dev.circuitbreaker.core;

import static java.util.Objects.requireNonNull;

import dev.circuitbreaker.core.util.Checks;
import dev.circuitbreaker.core.util.Text;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * An operator's instruction to open or close a breaker. Pass it to {@link CircuitBreaker#apply}. It replaces any hold
 * in force.
 *
 * @param state {@code OPEN} or {@code CLOSED}
 * @param duration how long to hold the state, at most 30 days. If null, an open breaker stays open until the next
 *     command, and a closed breaker resumes normal operation
 * @param reason an optional explanation, at most 500 characters
 * @param by who gave the command, if known; truncated to 200 characters
 */
public record Command(
        CircuitState state,
        @Nullable Duration duration,
        @Nullable String reason,
        @Nullable String by) {
    private static final Duration LONGEST_HOLD = Duration.ofDays(30);
    private static final int MAX_REASON_LENGTH = 500;
    private static final int MAX_BY_LENGTH = 200;

    /**
     * Creates a command.
     *
     * @throws IllegalArgumentException if the state is {@code HALF_OPEN}, the duration is out of range or the reason is
     *     too long
     */
    public Command {
        Checks.require(requireNonNull(state, "state") != CircuitState.HALF_OPEN, "state", "open or closed", state);
        if (duration != null) {
            Checks.require(
                    Checks.positive("duration", duration).compareTo(LONGEST_HOLD) <= 0,
                    "duration",
                    "at most 30 days",
                    duration.toDays() + "d"
                            + (duration.toSeconds() % 86_400 == 0
                                    ? ""
                                    : " " + Text.roughly(duration.minusDays(duration.toDays()))));
        }
        int length = reason == null ? 0 : reason.codePointCount(0, reason.length());
        Checks.require(length <= MAX_REASON_LENGTH, "reason", "at most 500 characters long", length);
        by = by == null ? null : by.substring(0, Math.min(by.length(), MAX_BY_LENGTH));
    }
}
