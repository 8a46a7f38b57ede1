package dev.circuitbreaker.core.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.BackgroundWork;
import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.ManualTicker;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** One thread's interrupt, as calls nest, follow one another, and hold it back for a commit. */
class InterruptionTest {
    private static final Duration SECOND = Duration.ofSeconds(1);

    private final ManualTicker ticker = new ManualTicker();
    private final CircuitBreaker quick = timed(SECOND);
    private final CircuitBreaker patient = timed(Duration.ofHours(1));
    private final Object commit = new Object();

    private CircuitBreaker timed(Duration timeout) {
        return CircuitBreaker.of(
                "shop", CircuitBreakerConfig.builder().callTimeout(timeout).build(), ticker);
    }

    private static void assertInterrupted(boolean expected) {
        assertThat(Interrupts.areInForce()).as("in force").isEqualTo(expected);
        assertThat(Thread.currentThread().isInterrupted()).as("flag").isEqualTo(expected);
    }

    @AfterEach
    void nothingIsLeft() {
        assertThat(Interrupts.arePossible()).isFalse();
        assertInterrupted(false);
    }

    @Test
    void aHeldInterruptComesOnlyWhenItsHolderResumes() {
        quick.run(() -> patient.run(() -> {
            assertThat(Interrupts.arePossible()).isTrue();
            Interrupts.hold(commit);
            ticker.advance(SECOND);
            Interrupts.resume(new Object());
            assertInterrupted(false);

            Interrupts.resume(commit);
            assertInterrupted(true);
            Interrupts.hold(commit);
            assertInterrupted(false);
        }));

        assertThat(quick.snapshot().failures()).isOne();
    }

    @Test
    void aCallInsideAHoldKeepsItsOwnInterrupt() {
        patient.run(() -> {
            Interrupts.hold(commit);
            quick.run(() -> {
                ticker.advance(SECOND);
                assertInterrupted(true);
            });
            assertInterrupted(false);
        });
    }

    @Test
    void aCallInheritsNeitherTheHoldNorTheBreakerOfTheOneBefore() {
        patient.run(() -> {});
        quick.run(() -> Interrupts.hold(commit));
        quick.run(() -> {
            ticker.advance(SECOND);
            assertInterrupted(true);
        });

        assertThat(quick.snapshot().failures()).isOne();
        assertThat(patient.snapshot().failures()).isZero();
    }

    @Test
    void workThatTimesOutIsRepeated() throws IOException {
        AtomicInteger tries = new AtomicInteger();

        BackgroundWork.waitingUpTo(Duration.ofMinutes(1))
                .repeating()
                .run(() -> quick.run(() -> {
                    if (tries.incrementAndGet() == 1) {
                        ticker.advance(SECOND);
                        throw new IOException(new InterruptedException());
                    }
                }));

        assertThat(tries).hasValue(2);
    }
}
