package dev.circuitbreaker.spring.autoconfigure;

import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.spring.setup.Library;
import dev.circuitbreaker.spring.setup.Warnings;
import java.util.List;
import java.util.stream.Stream;

/** Finds settings that are valid, but can have no effect. */
record IdleSettings(boolean httpClients, Warnings warnings) {
    void checkSwitches(CircuitBreakerProperties given) {
        if (given.httpClients().retry() && !httpClients) {
            warnings.warn(
                    "circuit-breaker.http-clients.retry has no effect: HTTP clients are not protected.",
                    "Set circuit-breaker.http-clients.enabled=true.");
        }
        if (given.loadBalancer().enabled() && !Library.LOAD_BALANCER.isPresent()) {
            warnings.warn(
                    "circuit-breaker.load-balancer.enabled has no effect: the application has no load balancer.",
                    "Add spring-cloud-starter-loadbalancer, or remove the key.");
        }
        if (httpClients && !Library.WEB.isPresent()) {
            warnings.warn(
                    "circuit-breaker.http-clients.enabled has no effect: the application has none of Spring's HTTP clients.",
                    "Remove it, and annotate the methods that call other clients.");
        }
    }

    /** {@code inForce} has the level's own settings first, and then those of the levels that inherit from it. */
    void check(Level level, List<CircuitBreakerConfig> inForce) {
        for (String key : level.idleKeys(inForce)) {
            warnings.warn(
                    level.path() + "." + key + " has no effect: the rule for opening does not use it.",
                    "Remove it, or choose a rule that does.");
        }
        if (!httpClients && !level.listed("hosts").isEmpty()) {
            warnings.warn(
                    level.path() + ".hosts has no effect: HTTP clients are not protected.",
                    "Set circuit-breaker.http-clients.enabled=true.");
        }
        CircuitBreakerConfig config = inForce.get(0);
        if (level.sets("record-exceptions")) {
            for (Class<?> recorded : config.recordExceptions()) {
                Stream.concat(Stream.of(Error.class, CircuitBreakerException.class), config.ignoreExceptions().stream())
                        .filter(ignored -> ignored.isAssignableFrom(recorded))
                        .findFirst()
                        .ifPresent(ignored -> warnings.warn(
                                level.path() + ".record-exceptions lists " + recorded.getName()
                                        + " to no effect: every " + ignored.getName() + " is ignored.",
                                "Remove it from the list, or narrow ignore-exceptions."));
            }
        }
    }
}
