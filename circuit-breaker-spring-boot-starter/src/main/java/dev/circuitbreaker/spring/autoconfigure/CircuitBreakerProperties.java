package dev.circuitbreaker.spring.autoconfigure;

import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.spring.aop.AdviceConfiguration;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.boot.convert.DurationUnit;

/**
 * Internal. The keys under {@code circuit-breaker}. The comments here become the descriptions that IDEs show.
 *
 * @param enabled Whether annotated methods are protected. When false they run unprotected, and the registry bean is still there.
 * @param strict Whether a warning about an annotation or a setting stops start-up. The value all means the same as true.
 * @param order Order of the advice among other Spring advice. By default it sits inside method security and caching, and outside transactions. A number, or inside-retry for a place inside Resilience4j's retry.
 * @param httpClients Protection of HTTP clients.
 * @param loadBalancer Breakers for the replicas behind Spring Cloud LoadBalancer.
 * @param observations Spans and timers for annotated calls.
 * @param fleet Sharing of commands and states between instances, over Redis.
 * @param defaults Settings for every breaker.
 * @param services Settings for each breaker, by name. They override the defaults. Write a name with a dot or a colon as "[api.example.com:443]".
 */
@ConfigurationProperties(CircuitBreakerProperties.PREFIX)
public record CircuitBreakerProperties(
        @DefaultValue("true") boolean enabled,
        @DefaultValue("false") String strict,

        @DefaultValue("" + AdviceConfiguration.DEFAULT_ORDER)
        String order,

        @DefaultValue HttpClients httpClients,
        @DefaultValue LoadBalancer loadBalancer,
        @DefaultValue Observations observations,
        @DefaultValue Fleet fleet,
        @DefaultValue Settings defaults,
        @DefaultValue Map<String, Settings> services) {
    static final String PREFIX = "circuit-breaker";

    /**
     * Protection of HTTP clients.
     *
     * @param enabled Whether every RestClient, RestTemplate and WebClient from a builder that is a bean gets a breaker for each host.
     * @param retry Whether those clients retry requests with an idempotent method, and any request that never got a connection.
     */
    public record HttpClients(
            @DefaultValue("false") boolean enabled,
            @DefaultValue("false") boolean retry) {}

    /**
     * Breakers for the replicas behind Spring Cloud LoadBalancer.
     *
     * @param enabled Whether a replica that fails or hangs, while the others do not, is left out of the load balancer's choice.
     */
    public record LoadBalancer(@DefaultValue("false") boolean enabled) {}

    /**
     * Spans and timers for annotated calls.
     *
     * @param enabled Whether each annotated call is an observation of its own, and so a span and the timer circuit.breaker.duration.
     */
    public record Observations(@DefaultValue("false") boolean enabled) {}

    /**
     * Sharing of commands and states between instances.
     *
     * @param name Instances with the same name form a fleet, over the application's Spring Data Redis connection. Without it there is no fleet.
     * @param instanceName What this instance is called in the endpoint and the dashboard, with or without a fleet. By default its host and port.
     * @param startWait Longest time that a starting instance waits for the holds in force, up to 10m. A refused connection ends the wait at once. A bare number is seconds.
     */
    public record Fleet(
            @Nullable String name,
            @Nullable String instanceName,

            @DurationUnit(ChronoUnit.SECONDS) @DefaultValue("15s")
            Duration startWait) {}

    /** Named starting points for the settings. */
    public enum Preset {
        /** Opens after 5 failures in a row, probes after 30s, closes after 3 good probes. */
        DEFAULT,
        /** Opens after 3 failures in a row, probes after 60s, closes after 5 good probes. */
        AGGRESSIVE,
        /** Opens after 10 failures in a row, probes after 15s, closes after 2 good probes. */
        LENIENT,
        /** Learns the service's traffic, latency and errors, and has no thresholds to tune. */
        ADAPTIVE
    }

    /**
     * One level of settings. What it leaves out is inherited. They are applied in this order, so that the preset is
     * overridden, each by the method of the same name on core's builder.
     *
     * @param preset Starting point for the settings. Keys beside it override it.
     * @param failureThreshold Failures in a row that open the breaker. A success starts the count again.
     * @param successThreshold Successful probes that close the breaker.
     * @param openTimeout Time the breaker stays open before it probes. A bare number is seconds.
     * @param halfOpenMaxAttempts Probes that may run at once.
     * @param halfOpenFailureRate Percentage of probes that must fail to open the breaker again, of themselves plus success-threshold. By default one failure is enough.
     * @param failureRateThreshold Percentage of the window that must fail to open the breaker. Replaces the rule of failures in a row.
     * @param windowCalls Number of recent calls over which the failure rate is taken, up to 100000. 100 by default.
     * @param windowDuration Span of time over which the failure rate is taken, in place of window-calls. A bare number is seconds.
     * @param minimumCalls Calls needed in the window before the rate is judged. By default 20, or window-calls if lower.
     * @param slowCallThreshold A slower call counts as a failure while it is still running. A bare number is seconds.
     * @param callTimeout Ends a call that takes longer, as one failure. A blocking call is interrupted. A bare number is seconds.
     * @param maxAttempts Tries of a call that is declared idempotent. 1 switches retries off. The default is 3.
     * @param attemptTimeout Time after which a try of an idempotent call is given up, if another will follow. There is none by default.
     * @param maxOpenTimeout Each failed recovery doubles the time open, up to this. A bare number is seconds.
     * @param maxConcurrentCalls Calls that may be in flight, under any rule. One more is refused at once. Each key has its own limit.
     * @param maxWait How long a call waits for a slot under a limit before it is refused. It never waits for an open breaker. A bare number is seconds.
     * @param maxKeys Keyed breakers kept under one name. 10000 by default.
     * @param mode Whether the breaker refuses calls (enforce, the default), or only counts those that it would refuse (observe).
     * @param hosts For a service only: hosts, or host:port pairs, whose HTTP client requests use this service's breaker.
     * @param dataSources For a service only: names of DataSource beans whose connections go through this service's breaker.
     * @param ignoreExceptions Exceptions that count as neither success nor failure. Subclasses and causes match too. Wins over record-exceptions.
     * @param recordExceptions If set, only these exceptions are failures, and others are successes. Subclasses and causes match too.
     */
    public record Settings(
            @Nullable Preset preset,
            @Nullable Integer failureThreshold,
            @Nullable Integer successThreshold,
            @DurationUnit(ChronoUnit.SECONDS) @Nullable Duration openTimeout,
            @Nullable Integer halfOpenMaxAttempts,
            @Nullable Double halfOpenFailureRate,
            @Nullable Double failureRateThreshold,
            @Nullable Integer windowCalls,
            @DurationUnit(ChronoUnit.SECONDS) @Nullable Duration windowDuration,
            @Nullable Integer minimumCalls,
            @DurationUnit(ChronoUnit.SECONDS) @Nullable Duration slowCallThreshold,
            @DurationUnit(ChronoUnit.SECONDS) @Nullable Duration callTimeout,
            @Nullable Integer maxAttempts,
            @DurationUnit(ChronoUnit.SECONDS) @Nullable Duration attemptTimeout,
            @DurationUnit(ChronoUnit.SECONDS) @Nullable Duration maxOpenTimeout,
            @Nullable Integer maxConcurrentCalls,
            @DurationUnit(ChronoUnit.SECONDS) @Nullable Duration maxWait,
            @Nullable Integer maxKeys,
            CircuitBreakerConfig.@Nullable Mode mode,
            @Nullable List<String> hosts,
            @Nullable List<String> dataSources,
            @Nullable List<Class<? extends Throwable>> ignoreExceptions,
            @Nullable List<Class<? extends Throwable>> recordExceptions) {}
}
