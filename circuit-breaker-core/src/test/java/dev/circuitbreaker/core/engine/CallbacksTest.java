package dev.circuitbreaker.core.engine;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class CallbacksTest {
    private final ManualScheduler timer = new ManualScheduler();
    private final AtomicInteger threads = new AtomicInteger();
    private final CompletableFuture<Void> release = new CompletableFuture<>();
    private final Callbacks callbacks = new Callbacks(timer, task -> {
        threads.incrementAndGet();
        return new Thread(task);
    });

    @AfterEach
    void releaseCallbacks() {
        release.complete(null);
    }

    private int threadsAfter(long millis) {
        timer.advance(TimeUnit.MILLISECONDS.toNanos(millis));
        return threads.get();
    }

    @Test
    void itsThreadsDoubleForEachTwentyMillisecondsThatCallbacksWait() {
        for (int i = 0; i < 300; i++) {
            callbacks.execute(release::join);
        }

        assertThat(threadsAfter(19)).isEqualTo(1);
        assertThat(threadsAfter(1)).isEqualTo(2);
        assertThat(threadsAfter(20)).isEqualTo(4);
        assertThat(threadsAfter(1000)).isEqualTo(256);
    }

    @Test
    void oneBreakersBlockedCallbacksHoldUpNoOthers() {
        for (int i = 0; i < 300; i++) {
            callbacks.execute(release::join);
        }

        assertThat(CompletableFuture.supplyAsync(() -> "ran", Scheduler.system().newCallbacks()))
                .succeedsWithin(30, TimeUnit.SECONDS);
        assertThat(release).isNotDone();
    }
}
