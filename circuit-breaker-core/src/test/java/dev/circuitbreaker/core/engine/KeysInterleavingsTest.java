package dev.circuitbreaker.core.engine;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.circuitbreaker.core.CircuitBreakerFactory;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.Command;
import dev.circuitbreaker.core.testing.FakeTicker;
import dev.circuitbreaker.core.testing.Fixture;
import java.util.Set;
import org.jetbrains.lincheck.datastructures.BooleanGen;
import org.jetbrains.lincheck.datastructures.IntGen;
import org.jetbrains.lincheck.datastructures.Operation;
import org.jetbrains.lincheck.datastructures.Param;
import org.jetbrains.lincheck.datastructures.Validate;
import org.junit.jupiter.api.Test;

/** Four keys compete for two places. Whichever are dropped, an open key stays open and a command reaches every key. */
class KeysInterleavingsTest extends ModelChecking {
    @Test
    void droppingKeysChangesNoAnswer() {
        options()
                .iterations(effort(1, 10))
                .invocationsPerIteration(effort(30, 50))
                .actorsPerThread(3)
                .actorsAfter(2)
                .check(Subject.class);
    }

    public static class Subject {
        private static final String[] KEYS = {"down", "a", "b", "c"};

        private final FakeTicker clock = new FakeTicker();
        private final CircuitBreakerRegistry registry = new CircuitBreakerRegistry(CircuitBreakerFactory.builder()
                .defaults(Fixture.config().failureThreshold(1).maxKeys(2).build())
                .ticker(clock)
                .build());

        public Subject() {
            Fixture.fail(registry.get("shop", "down"), 1);
            registry.get("shop", "a");
        }

        @Operation
        public boolean admits(@Param(gen = IntGen.class, conf = "0:3") int key) {
            return registry.get("shop", KEYS[key]).canExecute();
        }

        @Operation
        public boolean admitsAnotherKey(@Param(gen = IntGen.class, conf = "2:3") int key) {
            return admits(key);
        }

        @Operation
        public void force(@Param(gen = BooleanGen.class) boolean open) {
            registry.get("shop").apply(new Command(open ? CircuitState.OPEN : CircuitState.CLOSED, null, null, null));
        }

        @Operation
        public void tick() {
            clock.seconds(20);
        }

        @Validate
        public void theLimitHoldsAndNoPlaceIsLost() {
            assertTrue(registry.getKeys("shop").size() <= 2);
            force(false);
            registry.get("shop", "x");
            registry.get("shop", "y");
            assertEquals(Set.of("x", "y"), registry.getKeys("shop").keySet());
        }
    }
}
