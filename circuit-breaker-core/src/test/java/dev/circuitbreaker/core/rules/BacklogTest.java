package dev.circuitbreaker.core.rules;

import static dev.circuitbreaker.core.rules.Backlog.Sign.NONE;
import static dev.circuitbreaker.core.rules.Backlog.Sign.QUEUE;
import static dev.circuitbreaker.core.rules.Backlog.Sign.SILENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The service usually answers 100 calls a second, each in 100 ms. */
class BacklogTest {
    private static final long SECOND = 1_000_000_000;

    private final Latency latency = new Latency();
    private final Backlog backlog = new Backlog(latency);
    private long now;

    /** Lets seconds pass in which so many calls start and succeed, and returns what it saw after each. */
    private List<Backlog.Sign> run(int seconds, int started, int answered, double took) {
        List<Backlog.Sign> seen = new ArrayList<>();
        for (int i = 0; i < seconds; i++) {
            backlog.young.addAndGet(started - answered);
            backlog.onSuccess(took, answered);
            now += SECOND;
            seen.add(backlog.look(now));
        }
        return seen;
    }

    @BeforeEach
    void learnWhatIsUsual() {
        latency.setUsual(0.1);
        assertThat(backlog.usualRunning()).isZero();
        backlog.young.set(10);
        assertThat(run(20, 100, 100, 0.1)).containsOnly(NONE);
    }

    @Test
    void theUsualCallsInFlightFollowTheRate() {
        assertThat(backlog.usualRunning()).isCloseTo(10, withinPercentage(1));
        run(1, 300, 300, 0.1);
        assertThat(backlog.usualRunning()).isBetween(10.5, 15.0);
        run(200, 300, 300, 0.1);
        assertThat(backlog.usualRunning()).isCloseTo(30, withinPercentage(2));
    }

    @Test
    void anIdleNightLeavesTheUsualRate() {
        now += 30_000 * SECOND;
        run(1, 100, 100, 0.1);
        assertThat(backlog.usualRunning()).isBetween(4.0, 10.0);
    }

    @Test
    void aQueueCountsOnceItsWaitIsUnbearable() {
        List<Backlog.Sign> seen = run(30, 150, 100, 2);
        assertThat(seen.indexOf(QUEUE) / 2.0).as("the wait").isBetween(latency.bearable() - 1, latency.bearable() + 1);
        assertThat(backlog.isCalm()).isFalse();
        assertThat(backlog.usualRunning()).isCloseTo(10, withinPercentage(1));
    }

    @Test
    void aSurgeCountsThoughNoAnswerIsSlow() {
        assertThat(run(4, 500, 2, 0.1)).startsWith(NONE).contains(QUEUE);
    }

    @Test
    void callsThatPileUpBesideQuickAnswersAreNoQueue() {
        assertThat(run(30, 130, 100, 0.1)).containsOnly(NONE);
        assertThat(backlog.isCalm()).isTrue();
    }

    @Test
    void aLongWaitThatDoesNotGrowIsNoQueue() {
        backlog.young.set(1000);
        assertThat(run(30, 100, 100, 10)).containsOnly(NONE);
    }

    @Test
    void aServiceThatAnswersEverMoreIsCatchingUp() {
        for (int answered = 10; answered < 1000; answered *= 2) {
            backlog.young.set(10 * answered);
            assertThat(run(1, answered, answered, 10)).containsOnly(NONE);
        }
    }

    @Test
    void aFewSlowAnswersProveNothing() {
        backlog.young.set(500);
        assertThat(run(5, 100, 1, 5)).containsOnly(NONE);
        assertThat(run(30, 100, 1, 20)).contains(QUEUE);
    }

    @Test
    void moreCallsThanTheAnswersWaitExplainsAreNoQueue() {
        assertThat(run(30, 130, 100, 0.9)).containsOnly(NONE);
    }

    @Test
    void silenceCountsAfterTwoBearableWaitsAndAnAnswerEndsIt() {
        int seconds = (int) Math.ceil(2 * latency.bearable());
        assertThat(run(seconds - 2, 10, 0, 0)).containsOnly(NONE);
        run(1, 10, 1, 0.1);
        assertThat(run(seconds - 2, 10, 0, 0)).containsOnly(NONE);
        assertThat(run(seconds, 10, 0, 0)).contains(SILENCE);
    }

    @Test
    void silenceNeedsManyCallsThatKeepComing() {
        backlog.young.set(0);
        assertThat(run(15, 1, 0, 0)).containsOnly(NONE);
        backlog.young.set(100);
        assertThat(run(20, 0, 0, 0)).endsWith(NONE);
    }

    @Test
    void aRestartForgetsTheQueue() {
        assertThat(run(20, 150, 100, 2)).contains(QUEUE);
        backlog.restart(now);
        assertThat(backlog.isCalm()).isTrue();
        assertThat(run(3, 100, 100, 2)).containsOnly(NONE);
    }

    @Test
    void callsThatNeverReportAreForgottenAfterMinutes() {
        run(50, 100, 100, 0.1);
        assertThat(backlog.running()).isEqualTo(10);
        run(100, 100, 100, 0.1);
        assertThat(backlog.running()).isZero();
    }

    @Test
    void aCallIsNotForgottenBeforeItsTimeout() {
        latency.giveTimeout(600 * SECOND);
        run(600, 100, 100, 0.1);
        assertThat(backlog.running()).isEqualTo(10);
    }
}
