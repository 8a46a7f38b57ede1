package dev.circuitbreaker.core.timer;

import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.FakeTicker;
import dev.circuitbreaker.core.util.Clock;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class CallbacksTest {
    private final FakeTicker ticker = new FakeTicker();
    private final Clock clock = new Clock(ticker);
    private final AtomicInteger threads = new AtomicInteger();
    private final CompletableFuture<Void> release = new CompletableFuture<>();
    private final Callbacks callbacks = new Callbacks(clock, task -> {
        threads.incrementAndGet();
        return new Thread(task);
    });

    @AfterEach
    void releaseCallbacks() {
        release.complete(null);
    }

    private int threadsAfter(long millis) {
        ticker.millis(millis);
        callbacks.keepMoving();
        return threads.get();
    }

    @Test
    void itNeedsALookOnlyWhileACallbackWaits() {
        ticker.seconds(1);
        callbacks.add(release::join);
        assertThat(callbacks.keepMoving()).isEqualTo(Clock.NEVER);
        callbacks.add(release::join);
        assertThat(callbacks.keepMoving()).isEqualTo(clock.now() + TimeUnit.MILLISECONDS.toNanos(20));
    }

    @Test
    void aThreadIsAddedForEachTwentyMillisecondsThatCallbacksWait() {
        ticker.seconds(1);
        for (int i = 0; i < 5; i++) {
            callbacks.add(release::join);
        }
        assertThat(threadsAfter(19)).isEqualTo(1);
        assertThat(threadsAfter(1)).isEqualTo(2);
        assertThat(threadsAfter(19)).isEqualTo(2);
        assertThat(threadsAfter(1)).isEqualTo(3);
    }
}
