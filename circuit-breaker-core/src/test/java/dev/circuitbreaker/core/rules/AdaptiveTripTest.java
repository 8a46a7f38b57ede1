package dev.circuitbreaker.core.rules;

import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.FakeTicker;
import dev.circuitbreaker.core.util.Clock;
import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AdaptiveTripTest {
    private static final long MILLIS = 1_000_000;

    private final AdaptiveTrip trip = new AdaptiveTrip(new Clock(new FakeTicker()), TrafficStatsTest.known(10));

    private long timedInABurst(long now) {
        return IntStream.range(0, 200)
                .filter(call -> (trip.onStart(now) & FailureLead.SPARE_BIT) != 0)
                .count();
    }

    @Test
    void timesACallEveryTenMillisecondsAndSavesUpForSixtyFourMore() {
        assertThat(timedInABurst(1000 * MILLIS)).isEqualTo(65);
        assertThat(timedInABurst(1010 * MILLIS - 1)).isZero();
        assertThat(timedInABurst(1010 * MILLIS)).isEqualTo(1);
        assertThat(timedInABurst(60_000 * MILLIS)).isEqualTo(65);
    }

    @Test
    void aCallThatIsNotWatchedHasNoStart() {
        assertThat(trip.onStart(Clock.UNREAD)).isEqualTo(Clock.UNREAD);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aFloodIsWatchedInFullOnlyIfSlowCallsCount(boolean slowCallsCount) {
        CircuitBreakerConfig.Builder config = CircuitBreakerConfig.builder().adaptive();
        trip.under((slowCallsCount ? config.slowCallThreshold(Duration.ofSeconds(1)) : config).build());
        trip.onArrival(0);
        IntStream.range(0, 20_000).forEach(call -> trip.onAnswer(trip.onStart(0), true));
        trip.onArrival(100 * MILLIS);
        assertThat(IntStream.range(0, 100).allMatch(call -> trip.timesCalls())).isEqualTo(slowCallsCount);
    }

    @Test
    void ignoredCallsAreNeitherFailuresNorOverdue() {
        IntStream.range(0, 10).forEach(call -> trip.onIgnored(trip.onStart(0), false));
        assertThat(trip.hasFailures()).isFalse();
        assertThat(trip.onFailure(trip.onStart(0), 1000 * MILLIS)).isNull();
        assertThat(trip.hasFailures()).isTrue();
    }
}
