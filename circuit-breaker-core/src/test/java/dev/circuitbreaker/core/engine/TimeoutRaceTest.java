package dev.circuitbreaker.core.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.circuitbreaker.core.CallTimeoutException;
import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.testing.Fixture;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Timeouts on the real clock, which is the only one that can ring at just the wrong moment. */
@Tag("slow")
class TimeoutRaceTest {
    private static CircuitBreaker timed(Duration timeout) {
        return CircuitBreaker.of(
                "shop",
                CircuitBreakerConfig.builder()
                        .callTimeout(timeout)
                        .failureThreshold(Integer.MAX_VALUE)
                        .build());
    }

    @Test
    void anInterruptNeverReachesTheNextCallAndEveryHangIsInterrupted() throws Exception {
        CircuitBreaker hasty = timed(Duration.ofNanos(100_000));
        CircuitBreaker patient = timed(Duration.ofHours(1));
        int calls = Boolean.getBoolean("thorough") ? 40_000 : 4000;
        Fixture.together(4, () -> {
            for (int i = 0; i < calls; i++) {
                long until = System.nanoTime() + (i % 200) * 1000L;
                hasty.run(() -> {
                    while (System.nanoTime() < until) {
                        Thread.onSpinWait();
                    }
                });
                assertThat(patient.execute(Thread::interrupted)).isFalse();
                if (i % 50 == 0) {
                    assertThatThrownBy(() -> hasty.run(new CountDownLatch(1)::await))
                            .isInstanceOf(CallTimeoutException.class);
                }
            }
            return null;
        });
        assertThat(hasty.snapshot().successes() + hasty.snapshot().failures()).isEqualTo(4L * (calls + calls / 50));
        assertThat(patient.snapshot().failures()).isZero();
    }

    @Test
    void aThreadThatHasEndedIsNotKeptUntilItsTimeout() throws InterruptedException {
        CircuitBreaker patient = timed(Duration.ofHours(1));
        WeakReference<Thread> ended = new WeakReference<>(new Thread(() -> patient.run(() -> {})));
        runToItsEnd(ended.get());
        for (int i = 0; i < 20 && ended.get() != null; i++) {
            System.gc();
        }
        assertThat(ended.get()).isNull();
        assertThat(patient.snapshot().successes()).isOne();
    }

    private static void runToItsEnd(Thread thread) throws InterruptedException {
        thread.start();
        thread.join();
    }
}
