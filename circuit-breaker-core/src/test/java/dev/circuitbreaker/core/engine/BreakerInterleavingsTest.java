package dev.circuitbreaker.core.engine;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerFactory;
import dev.circuitbreaker.core.CircuitBreakerSnapshot;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.Permit;
import dev.circuitbreaker.core.StateChange;
import dev.circuitbreaker.core.testing.FakeTicker;
import dev.circuitbreaker.core.testing.Fixture;
import dev.circuitbreaker.core.testing.Rule;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;
import org.jetbrains.lincheck.datastructures.Operation;
import org.jetbrains.lincheck.datastructures.Param;
import org.jetbrains.lincheck.datastructures.ThreadIdGen;
import org.jetbrains.lincheck.datastructures.Validate;
import org.jetbrains.lincheck.datastructures.verifier.EpsilonVerifier;
import org.jetbrains.lincheck.datastructures.verifier.QuiescentConsistencyVerifier;
import org.jetbrains.lincheck.datastructures.verifier.QuiescentConsistent;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Random scenarios on two threads, whose every interleaving must answer as some order of the operations would on one
 * thread. {@code QuiescentConsistent} marks the operations that may be seen late: a success that skips the lock, and the clock.
 */
class BreakerInterleavingsTest extends ModelChecking {
    /** Lincheck makes its subjects by their constructor, which takes no arguments. */
    private static Rule rule;

    private static boolean probing;
    private static int failures;

    @ParameterizedTest
    @EnumSource
    void oneFailureFromOpening(Rule checked) {
        check(checked, false);
    }

    @ParameterizedTest
    @EnumSource
    void readyToProbe(Rule checked) {
        check(checked, true);
    }

    /** The other scenarios start after a failure, so only these start on the fast path. */
    @Test
    void executeRacesWithFailuresAndCommands() {
        options()
                .iterations(effort(1, 12))
                .invocationsPerIteration(effort(40, 60))
                .actorsPerThread(2)
                .actorsAfter(0)
                .verifier(EpsilonVerifier.class)
                .check(AtRest.class);
    }

    private static void check(Rule checked, boolean readyToProbe) {
        rule = checked;
        probing = readyToProbe;
        failures = failuresToOpenAmongRunningCalls() - (probing ? 0 : 1);
        options()
                .iterations(effort(1, 5))
                .invocationsPerIteration(effort(12, 50))
                .actorsPerThread(3)
                .actorsAfter(3)
                .verifier(QuiescentConsistencyVerifier.class)
                .check(Subject.class);
    }

    private static int failuresToOpenAmongRunningCalls() {
        CircuitBreaker trial = CircuitBreaker.of("trial", rule.config(), new FakeTicker());
        Fixture.acquire(trial, 4);
        return (int) Fixture.open(trial).snapshot().failures();
    }

    /** A call is two steps, so no one order of operations explains it, and only the validation applies. */
    public static class AtRest {
        private final CircuitBreaker breaker = CircuitBreaker.of("shop", Rule.IN_A_ROW.config(), new FakeTicker());
        private final LongAdder calls = new LongAdder();

        public AtRest() {
            execute(false);
        }

        private void execute(boolean fails) {
            calls.increment();
            breaker.execute(
                    () -> {
                        if (fails) {
                            throw new IllegalStateException();
                        }
                        return "ok";
                    },
                    e -> "fallback");
        }

        @Operation
        public void fail() {
            execute(true);
        }

        @Operation
        public void succeed() {
            execute(false);
        }

        @Operation
        public void forceOpen() {
            breaker.forceOpen();
        }

        @Validate
        public void eachCallWasCountedOnceAndTheFastPathHidesNothing() {
            CircuitBreakerSnapshot totals = breaker.snapshot();
            assertEquals(calls.sum(), totals.successes() + totals.failures() + totals.rejected());
            if (totals.state() == CircuitState.CLOSED) {
                // Had this success been missed, two failures would be in a row.
                execute(false);
                execute(true);
                assertEquals(CircuitState.CLOSED, breaker.getState());
            }
        }
    }

    public static class Subject {
        private final FakeTicker clock = new FakeTicker();
        private final List<StateChange> changes = new ArrayList<>();
        private final CircuitBreaker breaker = CircuitBreakerFactory.builder()
                .defaults(rule.config())
                .ticker(clock)
                .listener(changes::add)
                .build()
                .create("shop");

        /** Each thread's latest permit. The first ones date from the closed phase, so their reports can be late. */
        private final Permit[] permits = Fixture.acquire(breaker, 4).toArray(Permit[]::new);

        private final Queue<Optional<Permit>> answers = new ConcurrentLinkedQueue<>();

        public Subject() {
            // An alarm follows real time, and its thread would pass through locks that Lincheck only imitates.
            Gate.of(breaker).service().stop();
            for (int i = 0; i < failures; i++) {
                breaker.tryAcquire().failure(null);
            }
            if (probing) {
                tick();
            }
            Stream.of(permits).map(Optional::of).forEach(answers::add);
        }

        @Operation
        public boolean acquire(@Param(gen = ThreadIdGen.class) int thread) {
            Permit permit = breaker.tryAcquire();
            answers.add(Optional.ofNullable(permit));
            if (permit != null) {
                permits[thread] = permit;
            }
            return permit != null;
        }

        @Operation
        @QuiescentConsistent
        public void succeed(@Param(gen = ThreadIdGen.class) int thread) {
            permits[thread].success();
        }

        @Operation
        public void fail(@Param(gen = ThreadIdGen.class) int thread) {
            permits[thread].failure(null);
        }

        @Operation
        public CircuitState state() {
            return breaker.getState();
        }

        @Operation
        public boolean canExecute() {
            return breaker.canExecute();
        }

        @Operation
        public void forceOpen() {
            breaker.forceOpen();
        }

        @Operation
        public void forceClose() {
            breaker.forceClose();
        }

        @Operation
        @QuiescentConsistent
        public void tick() {
            clock.seconds(30);
        }

        @Validate
        public void eachCallWasCountedOnceAndEachChangeAnnouncedOnceInOrder() {
            answers.forEach(answer -> answer.ifPresent(Permit::ignore));
            assertEquals(answers.size(), counted() - failures);

            CircuitState now = breaker.getState();
            CircuitState heard = CircuitState.CLOSED;
            for (StateChange change : changes) {
                assertEquals(heard, change.from());
                heard = change.to();
            }
            assertEquals(now, heard);
        }

        private long counted() {
            CircuitBreakerSnapshot totals = breaker.snapshot();
            return totals.successes() + totals.failures() + totals.ignored() + totals.rejected();
        }
    }
}
