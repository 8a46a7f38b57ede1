package dev.circuitbreaker.core.state;

import java.util.Optional;

/**
 * A breaker as it is at one moment.
 *
 * @param refusal what its phase would refuse a call with, in either mode
 * @param limit the lower of {@code max-concurrent-calls} and a learned limit
 */
public record Status(
        Phase phase, String reason, Optional<Refusal> refusal, Optional<Integer> limit, Optional<Integer> running) {}
