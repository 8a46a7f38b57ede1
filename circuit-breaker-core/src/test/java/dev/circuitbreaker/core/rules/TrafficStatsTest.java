package dev.circuitbreaker.core.rules;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class TrafficStatsTest {
    private static final long MILLIS = 1_000_000;
    private static final long SECONDS = 1000 * MILLIS;
    private final TrafficStats stats = new TrafficStats();

    /** Returns the stats of a service that answers in 51.2 ms, the end of a bucket, with so many calls in flight. */
    static TrafficStats known(int running) {
        TrafficStats stats = new TrafficStats();
        IntStream.range(0, 100).forEach(i -> stats.sawSuccess(50 * MILLIS, running));
        stats.sawTraffic(6000, 60);
        stats.sawOutcomes(0, 500);
        stats.keptUp(0, true);
        return stats;
    }

    private void learn(int successes, long millis, long second) {
        IntStream.range(0, successes).forEach(i -> stats.sawSuccess(millis * MILLIS, 10));
        stats.keptUp(second * SECONDS, true);
    }

    @Test
    void latencyIsKnownFromEightSuccesses() {
        learn(7, 50, 0);
        assertThat(stats.knowsLatency()).isFalse();
        assertThat(stats.looksTimedOut(SECONDS)).isFalse();
        learn(1, 800, 0);
        assertThat(stats.usual()).isEqualTo(51_200_000);
        assertThat(stats.patience()).as("among so few, the slowest counts").isEqualTo(1_228_800_000);
        assertThat(stats.looksTimedOut(204_800_000)).isFalse();
        assertThat(stats.looksTimedOut(204_800_001)).isTrue();
    }

    @Test
    void patienceFollowsTheSlowestInAHundredAndNotTwoStragglers() {
        learn(28, 50, 0);
        learn(2, 800, 0);
        assertThat(stats.patience()).isEqualTo(500 * MILLIS);
        learn(1, 800, 0);
        assertThat(stats.patience()).isEqualTo(1_228_800_000);
        learn(269, 50, 0);
        assertThat(stats.patience()).isEqualTo(500 * MILLIS);
    }

    @Test
    void theUsualLatencyFallsAtOnceAndDoublesInTenMinutes() {
        learn(10, 50, 100);
        learn(100, 800, 700);
        assertThat(stats.usual()).isEqualTo(102_400_001);
        learn(1000, 3, 700);
        assertThat(stats.usual()).isEqualTo(3_200_000);
    }

    @Test
    void whatCameBeforeTroubleIsNotLearned() {
        IntStream.range(0, 100).forEach(i -> stats.sawSuccess(SECONDS, 500));
        stats.forgetPending();
        learn(10, 50, 0);
        assertThat(stats.usual()).isEqualTo(51_200_000);
        assertThat(stats.peak()).isEqualTo(10);
    }

    @Test
    void memoryHalvesInAnHourOrAnIdleNight() {
        learn(10, 50, 0);
        learn(0, 0, 1800);
        assertThat(stats.peak()).isCloseTo(7.07, within(0.01));
        learn(0, 0, 100_000);
        assertThat(stats.peak()).isCloseTo(3.54, within(0.01));
    }

    @Test
    void aSlowSpellIsAllowedForUntilTheServiceHasSettled() {
        stats.sawSlowSpell(2 * SECONDS);
        stats.keptUp(0, false);
        assertThat(stats.patience()).isEqualTo(6 * SECONDS);
        stats.keptUp(0, true);
        assertThat(stats.patience()).isEqualTo(500 * MILLIS);
    }

    @Test
    void trafficAndErrorsAreMovingAverages() {
        assertThat(stats.hasOutcomes()).isFalse();
        assertThat(stats.errorRate()).isEqualTo(1 / 3.0);
        stats.sawOutcomes(100, 500);
        stats.sawOutcomes(9, 250);
        assertThat(stats.hasOutcomes()).isTrue();
        assertThat(stats.errorRate()).isEqualTo(60 / 503.0);

        stats.sawTraffic(6000, 60);
        stats.sawTraffic(300, 15);
        assertThat(stats.callsPerSecond()).isEqualTo(80);
        stats.sawTraffic(1, 10_000);
        assertThat(stats.callsPerSecond()).isEqualTo(1 / 30.0);
    }
}
