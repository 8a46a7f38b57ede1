package dev.circuitbreaker.core.timer;

import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.CircuitBreaker;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.logging.Logger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The one part that has to be tested in real time. Waits are for events, with a generous bound. */
class SystemTimerTest {
    static final long SOON = TimeUnit.MILLISECONDS.toNanos(5);

    final Timer timer = new SystemTimer();
    final Executor callbacks = timer.newCallbacks();

    @Test
    @Tag("slow")
    void oneDaemonThreadRingsInOrderAndEndsWhenIdle() throws Exception {
        BlockingQueue<Thread> rang = new LinkedBlockingQueue<>();
        Timer.Alarm later = timer.set(TimeUnit.HOURS.toNanos(1), () -> rang.add(new Thread()));
        timer.set(SOON, () -> {
            throw new IllegalStateException("does not end the thread");
        });
        timer.set(SOON, () -> rang.add(Thread.currentThread()));
        Thread first = rang.poll(5, TimeUnit.SECONDS);
        assertThat(first.isDaemon()).isTrue();
        assertThat(first.getName()).isEqualTo("circuit-breaker-timer");
        later.cancel();

        first.join(10_000);
        assertThat(first.isAlive()).isFalse();
        assertThat(timer.nextAt()).isEqualTo(Long.MAX_VALUE);
        timer.set(SOON, () -> rang.add(Thread.currentThread()));
        assertThat(rang.poll(5, TimeUnit.SECONDS)).isNotNull().isNotSameAs(first);
    }

    @Test
    void theThreadOutlivesAnErrorThatCannotEvenBeLogged() {
        Logger log = Logger.getLogger(CircuitBreaker.class.getName());
        CompletableFuture<Boolean> rang = new CompletableFuture<>();
        log.setFilter(entry -> {
            throw new OutOfMemoryError("for the log");
        });
        try {
            timer.set(0, () -> {
                throw new OutOfMemoryError("for the alarm");
            });
            timer.set(SOON, () -> rang.complete(true));

            assertThat(rang).succeedsWithin(5, TimeUnit.SECONDS);
        } finally {
            log.setFilter(null);
        }
    }

    @Test
    void callbacksThatBlockHoldUpNoOther() throws Exception {
        CountDownLatch allRunning = new CountDownLatch(4);
        Semaphore release = new Semaphore(0);
        for (int i = 0; i < 4; i++) {
            timer.set(
                    SOON,
                    () -> callbacks.execute(() -> {
                        allRunning.countDown();
                        release.acquireUninterruptibly();
                    }));
        }
        assertThat(allRunning.await(5, TimeUnit.SECONDS)).isTrue();
        release.release(4);
    }
}
