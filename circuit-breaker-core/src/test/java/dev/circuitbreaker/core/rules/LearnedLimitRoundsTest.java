package dev.circuitbreaker.core.rules;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What counts in a round, and what teaches a timeout. With none, the target is 500 ms and the patience four times that. */
class LearnedLimitRoundsTest {
    private static final long MILLIS = 1_000_000;
    private static final long BEGAN = 10_000 * MILLIS;

    private final TrafficStats stats = TrafficStatsTest.known(10);
    private LearnedLimit limit = new LearnedLimit(stats, 20, 300 * MILLIS, 0, false, BEGAN);

    private void fourSuccesses(long start, long nanos) {
        IntStream.range(0, 4).forEach(call -> limit.onSuccess(start, start + nanos));
    }

    @Test
    void theLatencyOfARoundIsItsGeometricMean() {
        LongStream.of(99, 99, 9999, 9999).forEach(nanos -> limit.onSuccess(BEGAN, BEGAN + nanos));
        assertThat(limit.latency()).isBetween(998L, 999L);
    }

    @ParameterizedTest
    @CsvSource({"4,true", "8,false"})
    void aRoundTakesOnlyCallsThatStartedInItGiveOrTakeRounding(long nanosEarly, boolean counted) {
        fourSuccesses(BEGAN - nanosEarly, MILLIS);
        assertThat(limit.hasWorked()).isEqualTo(counted);
    }

    @ParameterizedTest
    @CsvSource({"3,0,true", "4,0,false", "4,4,false", "4,8,true"})
    void itHasWorkedIfARoundHadMoreSuccessesThanFailures(int failures, long nanosEarly, boolean worked) {
        IntStream.range(0, failures).forEach(call -> limit.onFailure(BEGAN - nanosEarly, BEGAN, true));
        fourSuccesses(BEGAN, MILLIS);
        assertThat(limit.hasWorked()).isEqualTo(worked);
    }

    @ParameterizedTest
    @CsvSource({
        "300, 800, true,  1600", // the target becomes half the timeout
        "300, 800, false, 2000", // the call has not ended
        "300, 300, true,  2000", // successes take as long
        "50,  200, true,  2000", // under four times the usual latency
    })
    void aFailureThatEndsLaterThanAnswersDoShowsATimeout(long latency, long millis, boolean ended, long patience) {
        limit = new LearnedLimit(stats, 20, latency * MILLIS, 0, false, BEGAN);
        limit.onFailure(BEGAN, BEGAN + millis * MILLIS, ended);
        assertThat(limit.patience()).isEqualTo(patience * MILLIS);
    }

    @Test
    void aSuccessOverAnEighthLaterDisprovesTheTimeout() {
        limit.onFailure(BEGAN, BEGAN + 800 * MILLIS, true);
        limit.onSuccess(BEGAN, BEGAN + 900 * MILLIS);
        assertThat(limit.patience()).isEqualTo(1600 * MILLIS);
        limit.onSuccess(BEGAN, BEGAN + 900 * MILLIS + 1);
        assertThat(limit.patience()).isEqualTo(2000 * MILLIS);
    }

    @ParameterizedTest
    @CsvSource({"1,false", "2,true"})
    void failuresCutTheLimitOnlyIfFewerCallsCouldBeSent(int running, boolean cut) {
        fourSuccesses(BEGAN, MILLIS);
        Trouble trouble = null;
        for (int call = 1; call < 20 && trouble == null && limit.slots() == 20; call++) {
            long now = BEGAN + call * 1000L * MILLIS;
            trouble = limit.onFailure(limit.onStart(now, running), now, true);
        }
        assertThat(trouble == null).isEqualTo(cut);
        assertThat(limit.slots()).isEqualTo(cut ? 1 : 20);
    }

    @Test
    void lateAnswersLeaveAtLeastOneSlot() {
        fourSuccesses(BEGAN, 5000 * MILLIS);
        assertThat(limit.slots()).isEqualTo(1);
    }
}
