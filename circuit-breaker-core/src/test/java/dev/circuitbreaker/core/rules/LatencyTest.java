package dev.circuitbreaker.core.rules;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.circuitbreaker.core.util.Clock;
import org.junit.jupiter.api.Test;

class LatencyTest {
    private final Latency latency = new Latency();
    private double now;

    private void succeed(int calls, double took, int running, boolean calm) {
        for (int i = 0; i < calls; i++) {
            latency.onStart(++now);
            latency.onSuccess(now, took, running, calm);
        }
    }

    private void succeed(int calls, double took) {
        succeed(calls, took, 1, true);
    }

    @Test
    void theFirstCallsTeachTheirMean() {
        succeed(2, 0.1);
        succeed(2, 0.3);
        assertThat(latency.isKnown()).isFalse();
        succeed(12, 0.2);
        assertThat(latency.isKnown()).isTrue();
        assertThat(latency.usual).isCloseTo(0.2, withinPercentage(1));
    }

    @Test
    void anEarlyCallThatEndsLateStillTeaches() {
        latency.onStart(0);
        succeed(12, 0.1);
        latency.onSuccess(0, 13.1, 1, true);
        assertThat(latency.usual).isCloseTo(1.1, withinPercentage(1));
    }

    private void startTheTeachers() {
        for (int i = 0; i < 20; i++) {
            latency.onStart(0);
        }
    }

    @Test
    void laterCallsThatEndFirstTeachNothing() {
        startTheTeachers();
        succeed(50, 0.1);
        assertThat(latency.isKnown()).isFalse();

        for (int i = 0; i < 20; i++) {
            latency.onSuccess(0, 5, 100, false);
        }
        assertThat(latency.usual).isEqualTo(5);
    }

    @Test
    void anEarlyCallThatFailsIsReplaced() {
        startTheTeachers();
        for (int i = 0; i < 10; i++) {
            latency.onNoAnswer(0);
        }
        succeed(10, 0.1);
        assertThat(latency.isKnown()).isTrue();

        latency.onNoAnswer(0);
        succeed(1, 50, 1, false);
        assertThat(latency.usual).isCloseTo(0.1, withinPercentage(1));
    }

    @Test
    void earlyCallsThatNeverEndAreReplacedAfterAMinute() {
        startTheTeachers();
        succeed(69, 0.1);
        assertThat(latency.isKnown()).isFalse();
        succeed(1, 0.1);
        assertThat(latency.isKnown()).isTrue();
    }

    @Test
    void aBearableErrorBesideUsualSuccessesIsOnlyAnError() {
        assertThat(latency.isMereError(1)).isFalse();
        succeed(100, 0.1);
        assertThat(latency.isMereError(3.9)).isTrue();
        assertThat(latency.isMereError(4)).isFalse();
        succeed(30, 0.9);
        assertThat(latency.isMereError(1)).isFalse();
    }

    @Test
    void theRecentLatencyFollowsAtOnceAndTheUsualSlowly() {
        succeed(100, 0.1);
        succeed(30, 0.3);
        assertThat(latency.recent).isBetween(0.27, 0.3);
        assertThat(latency.usual).isBetween(0.11, 0.2);
        succeed(2000, 0.3);
        assertThat(latency.usual).isCloseTo(0.3, withinPercentage(2));
    }

    @Test
    void aQueueACrowdAndAStrayCallHardlyChangeWhatIsUsual() {
        succeed(100, 0.1);
        succeed(1000, 1, 1, false);
        succeed(100, 0.3, 1000, true);
        succeed(1, 1000);
        assertThat(latency.usual).isBetween(0.1, 0.11);
    }

    @Test
    void aUsualLatencyThatIsSetEndsTheLessons() {
        latency.setUsual(0.1);
        assertThat(latency.isKnown()).isTrue();
        succeed(1, 0.3);
        assertThat(latency.usual).isBetween(0.1, 0.11);
    }

    @Test
    void aBearableWaitIsSecondsOrManyCallsAndWellWithinTheTimeout() {
        assertThat(latency.bearable()).isBetween(1.0, 10.0);
        latency.setUsual(10);
        assertThat(latency.bearable()).isBetween(40.0, 200.0);
        latency.giveTimeout(2_000_000_000);
        assertThat(latency.timeout()).isEqualTo(2);
        assertThat(latency.bearable()).isBetween(0.5, 1.6);
        latency.giveTimeout(Clock.NEVER);
        assertThat(latency.timeout()).isInfinite();
    }

    @Test
    void slowIsAMultipleOfTheUsualBeyondJitter() {
        assertThat(latency.isSlow(0.4, 0.1)).isTrue();
        assertThat(latency.isSlow(0.13, 0.1)).isFalse();
        assertThat(latency.isSlow(0.002, 0.0001)).isFalse();
    }

    @Test
    void aFailureThatSaysSoTeachesTheTimeoutUnlessItIsQuick() {
        assertThat(latency.timedOut(0.01, true, 0)).isFalse();
        assertThat(latency.timeout()).isInfinite();
        assertThat(latency.timedOut(2, true, 0)).isTrue();
        assertThat(latency.timeout()).isEqualTo(2);
    }

    @Test
    void aVeryShortTimeoutCountsIfItIsGiven() {
        latency.giveTimeout(10_000_000);
        assertThat(latency.timedOut(0.004, true, 0)).isFalse();
        assertThat(latency.timedOut(0.01, true, 0)).isTrue();
    }

    @Test
    void twoEndsAtOneAgeTeachTheTimeout() {
        succeed(100, 0.1);
        assertThat(latency.timedOut(2, false, 0)).isFalse();
        assertThat(latency.timedOut(4, false, 0)).isFalse();
        assertThat(latency.timedOut(4.1, false, 0)).isTrue();
        assertThat(latency.timeout()).isEqualTo(4.1);
    }

    @Test
    void anAgeThatSuccessesOutliveIsNoTimeoutUntilTheyAreForgotten() {
        succeed(1, 3);
        succeed(100, 0.1);
        latency.timedOut(1, false, 0);
        assertThat(latency.timedOut(1, false, 0)).isFalse();
        succeed(5000, 0.1);
        latency.timedOut(1, false, 0);
        assertThat(latency.timedOut(1, false, 0)).isTrue();
    }

    @Test
    void oneStraySuccessHidesNoTimeout() {
        succeed(100, 0.1);
        succeed(1, 60);
        latency.timedOut(1, false, 0);
        assertThat(latency.timedOut(1, false, 0)).isTrue();
    }

    @Test
    void aSuccessThatClearlyOutlivesTheTimeoutUnlearnsIt() {
        latency.timedOut(2, true, 0);
        succeed(1, 2.05);
        assertThat(latency.timeout()).isEqualTo(2);
        succeed(1, 3);
        assertThat(latency.timeout()).isInfinite();
    }
}
