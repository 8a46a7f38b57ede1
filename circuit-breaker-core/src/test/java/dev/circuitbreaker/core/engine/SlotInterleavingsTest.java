package dev.circuitbreaker.core.engine;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.Permit;
import dev.circuitbreaker.core.testing.FakeTicker;
import dev.circuitbreaker.core.testing.Fixture;
import dev.circuitbreaker.core.testing.Rule;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.jetbrains.lincheck.datastructures.Operation;
import org.jetbrains.lincheck.datastructures.Validate;
import org.jetbrains.lincheck.datastructures.verifier.EpsilonVerifier;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Two threads compete for the last slot, as the breaker changes under them. Only the validation applies. */
class SlotInterleavingsTest extends ModelChecking {
    private static Rule rule;

    @ParameterizedTest
    @EnumSource(names = {"IN_A_ROW", "ADAPTIVE"})
    void noSlotIsLostOrGivenTwice(Rule checked) {
        rule = checked;
        options()
                .iterations(effort(1, 8))
                .invocationsPerIteration(effort(15, 40))
                .actorsPerThread(3)
                .actorsAfter(0)
                .verifier(EpsilonVerifier.class)
                .check(Subject.class);
    }

    public static class Subject {
        private final FakeTicker clock = new FakeTicker();
        private final CircuitBreakerConfig config = rule.limitedTo(2).build();
        private final CircuitBreaker breaker = CircuitBreaker.of("shop", config, clock);
        /** Any thread may report it, so that its endings race. */
        private final Permit shared = breaker.acquire();

        private final Queue<Permit> permits = new ConcurrentLinkedQueue<>();
        private final AtomicInteger kept = new AtomicInteger();

        @Operation
        public void acquire() {
            Permit permit = breaker.tryAcquire();
            if (permit != null) {
                permits.add(permit);
                kept.incrementAndGet();
            }
        }

        @Operation
        public void fail() {
            breaker.execute(Fixture.throwing(new IllegalStateException()), e -> "fallback");
        }

        @Operation
        public void deliverAndEnd() {
            shared.responded();
            shared.success();
        }

        @Operation
        public void breakOff() {
            shared.failure(null);
        }

        @Operation
        public void reconfigureAndWait() {
            breaker.reconfigure(config);
            clock.seconds(30);
        }

        @Validate
        public void everySlotComesBack() {
            assertTrue(kept.get() <= 2);
            shared.ignore();
            assertEquals(Optional.of(kept.get()), breaker.snapshot().running());
            permits.forEach(Permit::ignore);
            assertEquals(Optional.of(0), breaker.snapshot().running());
        }
    }
}
