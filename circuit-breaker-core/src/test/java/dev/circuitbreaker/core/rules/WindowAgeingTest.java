package dev.circuitbreaker.core.rules;

import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.FakeTicker;
import dev.circuitbreaker.core.util.Clock;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class WindowAgeingTest {
    private final FakeTicker ticker = new FakeTicker();
    private final Window window = Windows.of(Duration.ofSeconds(20), ticker);

    @Test
    void onlyTheFirstSuccessInABucketCanPushOthersOut() {
        ticker.seconds(1);
        assertThat(window.addSuccess(Clock.UNREAD)).isTrue();
        assertThat(window.addSuccess(Clock.UNREAD)).isFalse();
    }

    @Test
    void aSuccessNeverRaisesTheShareOfFailuresAmongTheLastCalls() {
        assertThat(Windows.of(10).addSuccess(Clock.UNREAD)).isFalse();
    }

    @Test
    void aReadLeavesOutEachOutcomeFromTheEndOfItsSpan() {
        window.addFailure(Clock.UNREAD);
        ticker.seconds(1);
        window.addSuccess(Clock.UNREAD);
        ticker.seconds(18);
        assertThat(window.counts()).isEqualTo(new Window.Counts(2, 1));
        ticker.seconds(1);
        assertThat(window.counts()).isEqualTo(new Window.Counts(1, 0));
        ticker.seconds(1);
        assertThat(window.counts()).isEqualTo(new Window.Counts(0, 0));
    }

    @Test
    void aRateRemembersAFailureWhileItIsInTheWindow() {
        TripRule rate = Windows.rate(50, 10, window);
        rate.onFailure(Clock.UNREAD);
        assertThat(rate.hasFailures()).isTrue();
        ticker.seconds(20);
        assertThat(rate.hasFailures()).isFalse();
    }
}
