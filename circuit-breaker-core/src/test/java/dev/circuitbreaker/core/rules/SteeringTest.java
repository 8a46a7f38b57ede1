package dev.circuitbreaker.core.rules;

import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.util.Clock;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** How single rounds of answers move the learned limit, and what single calls teach of latency. */
class SteeringTest {
    private final Signs signs = new Signs(new Clock(() -> 0), 0);
    private final Latency latency = signs.latency;

    private Limit steered(int size, double unloaded) {
        return new Limit(latency, signs.backlog, size, unloaded, 0, 0);
    }

    /** A limit moves only in a round in which it has refused a call. */
    private Limit unused() {
        Limit limit = steered(2, 1);
        limit.onRefusal(-1);
        return limit;
    }

    private static void answer(Limit limit, int calls, double took) {
        for (int i = 0; i < calls; i++) {
            limit.onSuccess(0, took);
        }
    }

    @Test
    void aTrialPassesAtItsGoalOnceItHasStoppedRefusing() {
        Limit limit = new Limit(latency, signs.backlog, 2, 1, 3, 0);
        answer(limit, 3, 1);
        assertThat(limit.hasPassed(1)).isTrue();

        limit.onRefusal(10);

        assertThat(limit.hasPassed(12)).isFalse();
        assertThat(limit.hasPassed(12.1)).isTrue();
    }

    @ParameterizedTest
    @CsvSource({"10,1,3,100,7", "20,1,2,4,17", "20,1,2,100,18", "10,0.002,0.006,100,12"})
    void oneRoundMovesItTowardsTheAim(int size, double unloaded, double took, long timeout, int slots) {
        latency.giveTimeout(timeout * 1_000_000_000);
        Limit limit = steered(size, unloaded);

        answer(limit, 2 * size, took);

        assertThat(limit.slots()).isEqualTo(slots);
    }

    @ParameterizedTest
    @CsvSource({"4.5,4", "4.6,3"})
    void twoAnswersAreARoundOnlyFarAboveTheAim(double took, int slots) {
        Limit limit = steered(4, 1);

        answer(limit, 2, took);

        assertThat(limit.slots()).isEqualTo(slots);
    }

    @Test
    void aConfirmedLatencyRisesByAQuarterAtATime() {
        Limit limit = unused();
        answer(limit, 16, 1.5);
        assertThat(limit.foundQueue).isFalse();
        assertThat(limit.unloaded).isEqualTo(1);

        answer(limit, 8, 2);

        assertThat(limit.foundQueue).isTrue();
        assertThat(limit.unloaded).isEqualTo(1.25);
    }

    @Test
    void aServiceThatHasBecomeFarSlowerGetsATrial() {
        Limit slower = unused();
        answer(slower, 16, 3);
        assertThat(slower.isOnTrial()).isFalse();

        Limit farSlower = unused();
        answer(farSlower, 16 + 7, 4);
        assertThat(farSlower.isOnTrial()).isTrue();
        assertThat(farSlower.hasPassed(100)).isFalse();
        answer(farSlower, 1, 4);
        assertThat(farSlower.hasPassed(100)).isTrue();
    }

    @Test
    void tenCallsTeachTheUsualLatency() {
        for (int i = 0; i < 10; i++) {
            assertThat(latency.isKnown()).isFalse();
            latency.onSuccess(0, 1, 1, true);
        }

        assertThat(latency.isKnown()).isTrue();
        assertThat(latency.usual).isEqualTo(1);
    }

    @Test
    void jitterIsNotSlowness() {
        assertThat(latency.isSlow(Latency.JITTER, 0)).isFalse();
        assertThat(latency.isSlow(2 * Latency.JITTER, 0)).isTrue();
    }

    @ParameterizedTest
    @CsvSource({"1,2,false", "1,2.1,true", "1.25,0,false", "1.26,0,true"})
    void cancellationsOfOneAgeAreTimeoutsOnlyIfLateOrAlone(double age, double sinceSuccess, boolean timeout) {
        latency.setUsual(1);
        assertThat(latency.timedOut(age, false, sinceSuccess)).isFalse();

        assertThat(latency.timedOut(age, false, sinceSuccess)).isEqualTo(timeout);
    }

    @Test
    void aQuickFailureIsNoTimeoutWhateverItSays() {
        assertThat(latency.timedOut(0.089, true, 0)).isFalse();
        assertThat(latency.timedOut(0.09, true, 0)).isTrue();
    }
}
