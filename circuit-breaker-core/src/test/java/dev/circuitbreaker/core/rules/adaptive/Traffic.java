package dev.circuitbreaker.core.rules.adaptive;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.Command;
import dev.circuitbreaker.core.Permit;
import dev.circuitbreaker.core.testing.FakeTicker;
import dev.circuitbreaker.core.testing.Fixture;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.Random;

/** Sends calls through a breaker to a service that answers the oldest few every 10 ms. */
final class Traffic {
    private final CircuitBreaker breaker;
    private final FakeTicker clock;
    private final Queue<Permit> waiting = new ArrayDeque<>();

    Runnable eachTick = () -> {};
    int refused;

    Traffic(CircuitBreaker breaker, FakeTicker clock) {
        this.breaker = breaker;
        this.clock = clock;
    }

    void healthy(int seconds) {
        run(seconds, 1, Integer.MAX_VALUE, true);
    }

    void overload(int seconds) {
        run(seconds, 3, 1, true);
    }

    void run(int seconds, int callsPerTick, int answersPerTick, boolean succeeds) {
        for (int tick = 0; tick < seconds * 100; tick++) {
            for (int i = 0; i < callsPerTick; i++) {
                Permit permit = breaker.tryAcquire();
                if (permit == null) {
                    refused++;
                } else {
                    waiting.add(permit);
                }
            }
            clock.millis(10);
            for (int i = 0; i < answersPerTick && !waiting.isEmpty(); i++) {
                if (succeeds) {
                    waiting.remove().success();
                } else {
                    waiting.remove().failure(new IOException());
                }
            }
            eachTick.run();
        }
    }

    /** A random run of health, overloads, outages, hangs, lost calls, idleness, holds and new settings. */
    void randomHistory(int seed) {
        Random random = new Random(seed * 7919L);
        for (int spell = 0; spell < 14; spell++) {
            int seconds = random.nextInt(1, 12);
            switch (random.nextInt(10)) {
                case 0, 1 -> healthy(seconds);
                case 2, 3 -> overload(seconds);
                case 4 -> run(seconds, random.nextInt(1, 4), random.nextInt(1, 4), false);
                case 5 -> run(seconds, 1, 0, true);
                case 6 -> waiting.clear();
                case 7 -> run(10 * seconds, 0, 0, true);
                case 8 -> {
                    CircuitState held = random.nextBoolean() ? CircuitState.OPEN : CircuitState.CLOSED;
                    breaker.apply(new Command(held, Duration.ofSeconds(seconds), null, null));
                }
                default -> {
                    CircuitBreakerConfig.Builder config = Fixture.config().adaptive();
                    if (random.nextBoolean()) {
                        config.maxConcurrentCalls(random.nextInt(1, 200));
                    }
                    if (random.nextBoolean()) {
                        config.slowCallThreshold(Duration.ofMillis(300L * seconds));
                    }
                    breaker.reconfigure(config.build());
                }
            }
            clock.advance(Duration.ofNanos(random.nextInt(1000)));
        }
    }

    int inFlight() {
        return waiting.size();
    }
}
