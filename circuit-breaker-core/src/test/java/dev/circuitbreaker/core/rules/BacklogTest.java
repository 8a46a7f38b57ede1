package dev.circuitbreaker.core.rules;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The service usually answers 160 calls a second in 51.2 ms. A step lasts 62.5 ms, and so brings ten calls. */
class BacklogTest {
    private static final long MILLIS = 1_000_000;
    private static final long SECONDS = 1000 * MILLIS;
    private static final long STEP = 500 * MILLIS / 8;
    private static final int NEVER = -1;

    private final TrafficStats stats = TrafficStatsTest.known(10);
    private final Backlog backlog = new Backlog(stats);
    private long now = 100 * SECONDS;
    private @Nullable Trouble trouble;

    BacklogTest() {
        stats.sawTraffic(160 * 60, 60);
        backlog.check(now);
    }

    /** Takes up to so many steps, and returns the number of the first that shows trouble. */
    private int steps(int steps, int arriving, int answered) {
        for (int step = 1; step <= steps; step++) {
            IntStream.range(0, arriving).forEach(call -> backlog.onStart());
            IntStream.range(0, answered).forEach(call -> backlog.onAnswer());
            now += STEP;
            trouble = backlog.check(now);
            if (trouble != null) {
                return step;
            }
        }
        return NEVER;
    }

    /** Too few to move the usual latency, and enough to set the recent one. */
    private void answersTake(long millis) {
        IntStream.range(0, 40).forEach(call -> backlog.onSuccess(millis * MILLIS));
    }

    @Test
    void whatWasSeenDuringTheLastTroubleIsNotLearned() {
        stats.sawSuccess(SECONDS, 500);
        new Backlog(stats).check(now);
        assertThat(stats.peak()).isLessThanOrEqualTo(10);
    }

    @Test
    void aWholeWindowWithoutAnAnswerIsASilence() {
        assertThat(steps(20, 10, 0)).isEqualTo(8);
        assertThat(trouble.kind()).isEqualTo(Trouble.Kind.SILENCE);
        assertThat(trouble.reason())
                .isEqualTo("calls kept arriving and none ended for 500ms, though a success usually takes 51ms");
    }

    @Test
    void afterTheFirstTwoStepsEachLastsTheUsualGapBetweenCalls() {
        stats.sawTraffic(60, 60);
        steps(1, 8, 0);
        assertThat(steps(200, 0, 0) * STEP).as("six gaps of about a second").isBetween(5500 * MILLIS, 6500 * MILLIS);
    }

    @Test
    void trafficIsMeasuredOnceAStepHasPassed() {
        IntStream.range(0, 50).forEach(call -> backlog.onStart());
        assertThat(backlog.callsPerSecond(now + STEP - 1)).isEqualTo(160);
        assertThat(backlog.callsPerSecond(now + STEP)).isEqualTo(800);
    }

    @ParameterizedTest
    @CsvSource({"6250,1", "6251,16"})
    void aboveAHundredThousandASecondEachWatchedCallStandsForSixteen(int callsInAStep, int weight) {
        steps(1, callsInAStep, callsInAStep - 10);
        backlog.onSuccess(MILLIS);
        assertThat(backlog.peak()).isEqualTo(10L * weight);
    }

    @Test
    void aSlowSpellIsAllowedForUntilTheServiceHasKeptUpForAWindow() {
        stats.sawSlowSpell(SECONDS);
        for (int step = 0; step < 8; step++) {
            assertThat(stats.patience()).isEqualTo(3 * SECONDS);
            now += SECONDS;
            backlog.check(now);
        }
        assertThat(stats.patience()).isEqualTo(500 * MILLIS);
    }

    @Test
    void aPileUpTakesTwoWindowsOfFallingBehind() {
        steps(16, 10, 10);
        assertThat(steps(60, 10, 2)).as("the first step is within the slack").isEqualTo(1 + 16);
        assertThat(trouble.kind()).isEqualTo(Trouble.Kind.PILE_UP);
        assertThat(trouble.reason()).startsWith("136 calls have piled up, as 160 a second arrive and 32 are answered");
    }

    @ParameterizedTest
    @CsvSource({"4,true", "5,false"})
    void quickAnswersAreAPileUpOnlyAtUnderHalfTheUsualRate(int answered, boolean pilesUp) {
        steps(16, 10, 10);
        answersTake(50);
        assertThat(steps(60, 10, answered) != NEVER).isEqualTo(pilesUp);
    }

    /** Two steps are within the slack. Then four calls a step take 24 more to make twice a window's 48 answers. */
    @ParameterizedTest
    @CsvSource({"102,-1", "103,26"})
    void answersTwiceAsSlowAreAPileUpOnceTwoWindowsOfThemWait(long millis, int step) {
        steps(16, 10, 10);
        backlog.onSuccess(0);
        answersTake(millis);
        assertThat(steps(60, 10, 6)).isEqualTo(step);
    }

    /** It moves the average by its fourth root, so it must take 16 times as long to double it. */
    @ParameterizedTest
    @CsvSource({"750,false", "900,true"})
    void oneStragglerHardlyMovesTheLatency(long millis, boolean pilesUp) {
        steps(16, 10, 10);
        steps(3, 10, 6);
        answersTake(51);
        backlog.onSuccess(millis * MILLIS);
        assertThat(steps(60, 10, 6) != NEVER).isEqualTo(pilesUp);
    }

    /** Counted from three steps before, 35 of 76 calls are the first to be over four standard deviations. */
    @Test
    void inLightTrafficTheBacklogMustOutgrowChance() {
        steps(16, 2, 2);
        assertThat(steps(60, 2, 1)).isEqualTo(35);
    }

    @ParameterizedTest
    @CsvSource({"114,true", "116,false"})
    void aServiceThatAnswersFifteenPercentMoreEachWindowIsCatchingUp(int answered, boolean pilesUp) {
        steps(16, 1000, 1000);
        steps(8, 1000, 100);
        answersTake(1000);
        assertThat(steps(8, 1000, answered) != NEVER).isEqualTo(pilesUp);
    }
}
