package dev.circuitbreaker.core.engine;

import dev.circuitbreaker.core.CallTimeoutException;
import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.rules.Sample;
import org.jspecify.annotations.Nullable;

/**
 * How a call counts, with no users' code left to run, so that the gate can take it under its lock.
 *
 * @param evidence the exception or bad value, if there is one
 * @param refusal a refusal among the causes of a failure
 */
record Judgement(
        Outcome outcome,
        Sample.Kind kind,
        @Nullable Object evidence,
        @Nullable CircuitBreakerException refusal,
        Origin origin) {
    static final Judgement SUCCEEDED = new Judgement(Outcome.SUCCESS, Sample.Kind.ANSWER, null);
    static final Judgement UNRELATED = new Judgement(Outcome.IGNORED, Sample.Kind.ANSWER, null);
    static final Judgement CANCELLED = new Judgement(Outcome.IGNORED, Sample.Kind.CANCELLATION, null);
    static final Judgement SLOW = new Judgement(Outcome.UNAVAILABLE, Sample.Kind.SLOW, null);

    Judgement(Outcome outcome, Sample.Kind kind, @Nullable Object evidence) {
        this(outcome, kind, evidence, null, Origin.UNKNOWN);
    }

    static Judgement timedOut(CallTimeoutException timeout) {
        return new Judgement(Outcome.UNAVAILABLE, Sample.Kind.TIMEOUT, timeout);
    }
}
