package dev.circuitbreaker.core.engine;

import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.core.rules.Refusal;
import dev.circuitbreaker.core.util.Nanos;
import org.jspecify.annotations.Nullable;

/**
 * A name's configuration and its latest command. Each of the name's gates looks for newer settings whenever it is used, so one
 * write reaches every key at once.
 *
 * @param hold the latest command, if there has been one
 * @param fleetHold the fleet's latest command, which applies again when a local hold ends
 * @param countsVersion rises when a change makes a policy's counts void, so that a key that missed some changes can still tell
 * @param cap {@code max-concurrent-calls}, or zero
 * @param timeout {@code call-timeout}, or {@link Nanos#NEVER}, and likewise {@code slowAfter} and {@code attemptTimeout}
 * @param maxWait {@code max-wait}, or zero
 * @param tracksCalls whether a closed gate has to know of the calls that are running
 */
record Settings(
        CircuitBreakerConfig config,
        @Nullable Hold hold,
        @Nullable Hold fleetHold,
        long madeAt,
        int countsVersion,
        int cap,
        long timeout,
        long slowAfter,
        long attemptTimeout,
        long maxWait,
        boolean tracksCalls) {

    static Settings of(
            CircuitBreakerConfig config, @Nullable Hold hold, @Nullable Hold fleetHold, long now, int countsVersion) {
        int cap = config.maxConcurrentCalls().orElse(0);
        long timeout = config.callTimeout().map(Nanos::of).orElse(Nanos.NEVER);
        long slowAfter = config.slowCallThreshold().map(Nanos::of).orElse(Nanos.NEVER);
        long attemptTimeout = config.attemptTimeout().map(Nanos::of).orElse(Nanos.NEVER);
        boolean tracks = attemptTimeout != Nanos.NEVER
                || cap != 0
                || timeout != Nanos.NEVER
                || slowAfter != Nanos.NEVER
                || config.isAdaptive();
        return new Settings(
                config,
                hold,
                fleetHold,
                now,
                countsVersion,
                cap,
                timeout,
                slowAfter,
                attemptTimeout,
                config.maxWait().map(Nanos::of).orElse(0L),
                tracks);
    }

    boolean enforces() {
        return config.mode() == CircuitBreakerConfig.Mode.ENFORCE;
    }

    /** Returns whether a call that meets this refusal is really refused. */
    boolean enforces(Refusal refusal) {
        return enforces() || refusal.kind() == CircuitBreakerException.Kind.FORCED;
    }
}
