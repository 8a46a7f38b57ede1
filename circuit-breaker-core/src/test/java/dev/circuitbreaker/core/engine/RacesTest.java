package dev.circuitbreaker.core.engine;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.Command;
import dev.circuitbreaker.core.ManualTicker;
import dev.circuitbreaker.core.Permit;
import dev.circuitbreaker.core.testing.FakeTicker;
import dev.circuitbreaker.core.testing.Fixture;
import dev.circuitbreaker.core.testing.Rule;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jetbrains.lincheck.Lincheck;
import org.jetbrains.lincheck.datastructures.Operation;
import org.jetbrains.lincheck.datastructures.Validate;
import org.jetbrains.lincheck.datastructures.verifier.EpsilonVerifier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Pairs of steps, among them those that skip the lock, each raced in every way against what it might miss. */
class RacesTest extends ModelChecking {
    private static void explore(Runnable scenario) {
        Lincheck.runConcurrentTest(effort(10, 150), scenario);
    }

    private static void race(Runnable one, Runnable other) {
        Thread thread = new Thread(other);
        thread.start();
        one.run();
        try {
            thread.join();
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    private static CircuitBreaker breaker(Rule rule) {
        return CircuitBreaker.of("shop", rule.config(), new FakeTicker());
    }

    @Test
    void noFastPathBeginsOverAFailure() {
        explore(() -> {
            CircuitBreaker breaker = breaker(Rule.IN_A_ROW);
            race(() -> Fixture.succeed(breaker, 1), () -> Fixture.fail(breaker, 1));
            Fixture.succeed(breaker, 1);
            Fixture.fail(breaker, 1);
            assertEquals(CircuitState.CLOSED, breaker.getState(), "a success ends the run of failures");
        });
    }

    @Test
    void noFastPathOutlastsNewSettings() {
        CircuitBreakerConfig judging = Fixture.config()
                .failureThreshold(1)
                .recordResult(result -> true)
                .build();
        explore(() -> {
            CircuitBreaker breaker = breaker(Rule.IN_A_ROW);
            race(() -> breaker.tryAcquire().success(), () -> breaker.reconfigure(judging));
            Fixture.succeed(breaker, 1);
            assertEquals(CircuitState.OPEN, breaker.getState());
        });
    }

    @Test
    void aStreamCancelledAtItsFirstItemIsCountedOnce() {
        explore(() -> {
            CircuitBreaker breaker = breaker(Rule.SLOW_CALLS);
            Permit permit = breaker.tryAcquire();
            race(permit::responded, permit::ignore);
            assertEquals(1, breaker.snapshot().ignored());
        });
    }

    @ParameterizedTest
    @EnumSource
    void twoFailuresAtOnceAreTwo(Rule rule) {
        TwoFailures.config = rule.config();
        TwoFailures.earlier = rule.failuresToOpen() - 2;
        options()
                .iterations(1)
                .invocationsPerIteration(effort(10, 150))
                .actorsPerThread(1)
                .actorsAfter(0)
                .verifier(EpsilonVerifier.class)
                .check(TwoFailures.class);
    }

    /** Not for {@link #explore}, which cannot be told to allow the adaptive rule's long loops. */
    public static class TwoFailures {
        private static CircuitBreakerConfig config;
        private static int earlier;

        private final CircuitBreaker breaker = CircuitBreaker.of("shop", config, new FakeTicker());
        private final Queue<Permit> calls;

        public TwoFailures() {
            Fixture.fail(breaker, earlier);
            calls = new ConcurrentLinkedQueue<>(Fixture.acquire(breaker, 2));
        }

        @Operation
        public void fail() {
            calls.remove().failure(null);
        }

        @Validate
        public void bothTogetherOpenIt() {
            assertEquals(calls.isEmpty(), breaker.getState() == CircuitState.OPEN);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"IN_A_ROW", "ADAPTIVE"})
    void oneOfTwoCallersGetsTheLastSlot(Rule rule) {
        Command hold = new Command(CircuitState.OPEN, Duration.ofSeconds(30), null, null);
        explore(() -> {
            FakeTicker clock = new FakeTicker();
            CircuitBreaker breaker = CircuitBreaker.of("shop", rule.config(), clock);
            breaker.apply(hold);
            clock.seconds(30);
            assertEquals(CircuitState.HALF_OPEN, breaker.getState());
            Permit[] permits = new Permit[2];
            race(() -> permits[0] = breaker.tryAcquire(), () -> permits[1] = breaker.tryAcquire());
            assertTrue(permits[0] == null ^ permits[1] == null);
        });
    }

    @Test
    void oneOfTwoCallersGetsTheLastConcurrentCall() {
        CircuitBreakerConfig config = Rule.IN_A_ROW.limitedTo(1).build();
        explore(() -> {
            CircuitBreaker breaker = CircuitBreaker.of("shop", config, new FakeTicker());
            Permit[] permits = new Permit[2];
            race(() -> permits[0] = breaker.tryAcquire(), () -> permits[1] = breaker.tryAcquire());
            assertTrue(permits[0] == null ^ permits[1] == null);
        });
    }

    @Test
    void aReleaseLosesNoWakeUpAndNoSlot() {
        raceReleaseWith("join");
        raceReleaseWith("cancel");
        raceReleaseWith("expiry");
    }

    private static void raceReleaseWith(String rival) {
        Duration wait = Duration.ofSeconds(1);
        CircuitBreakerConfig config = Rule.IN_A_ROW.limitedTo(1).maxWait(wait).build();
        explore(() -> {
            ManualTicker ticker = new ManualTicker();
            CircuitBreaker breaker = CircuitBreaker.of("shop", config, ticker);
            Permit held = breaker.acquire();
            CompletableFuture<?>[] call = new CompletableFuture<?>[1];
            Runnable join = () -> call[0] = breaker.executeAsync(() -> CompletableFuture.completedFuture("made"));
            if (rival.equals("join")) {
                race(held::success, join);
            } else {
                join.run();
                race(held::success, rival.equals("cancel") ? () -> call[0].cancel(false) : () -> ticker.advance(wait));
            }
            assertTrue(call[0].isDone());
            assertTrue(breaker.tryAcquire() != null);
        });
    }

    @Test
    void noFastPathOutlastsANewLimit() {
        CircuitBreakerConfig limited = Rule.IN_A_ROW.limitedTo(1).build();
        explore(() -> {
            CircuitBreaker breaker = breaker(Rule.IN_A_ROW);
            race(() -> Fixture.succeed(breaker, 1), () -> breaker.reconfigure(limited));
            breaker.acquire();
            assertEquals("refused", breaker.execute(() -> "made", () -> "refused"));
        });
    }
}
