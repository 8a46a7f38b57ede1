package dev.circuitbreaker.core.rules;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.function.IntToDoubleFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** With no queue, an answer takes 100 ms. */
class LimitTest {
    private static final double UNLOADED = 0.1;
    private static final int DEMAND = 1000;

    private final Latency latency = new Latency();
    private final Backlog backlog = new Backlog(latency);
    private double now = 100;
    private boolean refusing = true;

    private Limit limit(double size, boolean onTrial) {
        latency.setUsual(UNLOADED);
        return new Limit(latency, backlog, size, UNLOADED, onTrial ? Limit.ROUND : 0, now);
    }

    private void answer(Limit limit, int calls, double took) {
        double start = now;
        now += took;
        for (int i = 0; i < calls; i++) {
            if (refusing) {
                limit.onRefusal(now);
            }
            limit.onSuccess(start, now);
        }
    }

    /** Fills every slot so many times, for a service whose latency depends on the calls in flight. */
    private void run(Limit limit, int trips, IntToDoubleFunction took) {
        for (int i = 0; i < trips; i++) {
            int running = Math.min(limit.slots(), DEMAND);
            refusing &= running < DEMAND;
            answer(limit, running, took.applyAsDouble(running));
        }
    }

    private static IntToDoubleFunction workers(int workers) {
        return running -> UNLOADED * Math.max(1, (double) running / workers);
    }

    @Test
    void itAlwaysHasASlot() {
        assertThat(limit(0.1, false).slots()).isOne();
    }

    @Test
    void aTrialGainsASlotForEachQuickSuccessAndPassesAfterARound() {
        Limit limit = limit(10, true);
        answer(limit, Limit.ROUND - 1, UNLOADED);
        assertThat(limit.slots()).isEqualTo(10 + Limit.ROUND - 1);
        assertThat(limit.hasPassed(now + 10)).isFalse();
        answer(limit, 1, UNLOADED);
        assertThat(limit.hasPassed(now)).as("while it still refuses").isFalse();
        assertThat(limit.hasPassed(now + 10)).isTrue();
    }

    @Test
    void aTimeoutCostsATrialMoreThanASuccessGainsButNotItsFirstSlots() {
        Limit limit = limit(10, true);
        answer(limit, 5, UNLOADED);
        limit.onTimeout(false);
        limit.onTimeout(false);
        assertThat(limit.slots()).isBetween(11, 12);
        for (int i = 0; i < 20; i++) {
            limit.onTimeout(false);
        }
        assertThat(limit.slots()).isEqualTo(10);
    }

    @Test
    void slowAnswersEndATrialWithoutPassingIt() {
        Limit limit = limit(10, true);
        answer(limit, 1, 1.5 * UNLOADED);
        assertThat(limit.isOnTrial()).isTrue();
        answer(limit, 5, 10 * UNLOADED);
        assertThat(limit.isOnTrial()).isFalse();
        assertThat(limit.hasPassed(now + 10)).isFalse();
    }

    @Test
    void callsThatStartedBeforeItSayNothing() {
        Limit trial = limit(10, true);
        trial.onSuccess(now - 0.01, now + 0.09);
        assertThat(trial.slots()).isEqualTo(10);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 20, 55})
    void itSettlesAtAShortQueue(int from) {
        Limit limit = limit(from, false);
        run(limit, 200, workers(20));
        assertThat(limit.slots()).isBetween(24, 45);
        assertThat(latency.usual).isBetween(0.99 * UNLOADED, 1.01 * UNLOADED);
    }

    @Test
    void itMovesOnlyAfterARoundAndAtMostByHalfOrDouble() {
        Limit rising = limit(100, false);
        answer(rising, 99, UNLOADED);
        assertThat(rising.slots()).isEqualTo(100);
        answer(rising, 201, UNLOADED);
        assertThat(rising.slots()).isBetween(110, 200);

        Limit falling = limit(100, false);
        answer(falling, 10, 20 * UNLOADED);
        assertThat(falling.slots()).isEqualTo(100);
        answer(falling, 300, 20 * UNLOADED);
        assertThat(falling.slots()).as("one cut for one queue").isBetween(50, 90);
    }

    @Test
    void itGrowsOnlyWhileItRefuses() {
        Limit limit = limit(10, false);
        refusing = false;
        run(limit, 5, workers(100));
        int afterLastRefusal = limit.slots();
        run(limit, 20, workers(100));
        assertThat(limit.slots()).isEqualTo(afterLastRefusal);
        refusing = true;
        run(limit, 20, workers(100));
        assertThat(limit.slots()).isGreaterThan(30);
    }

    @Test
    void timeoutsCutASteeredLimitOnlyWhereMostHang() {
        Limit limit = limit(10, false);
        limit.onTimeout(false);
        assertThat(limit.slots()).isEqualTo(10);

        for (int i = 0; i < 4; i++) {
            limit.onTimeout(true);
        }
        assertThat(limit.slots()).isEqualTo(8);
    }

    @Test
    void cutsThatDoNotHelpAreTakenBack() {
        Limit limit = limit(40, false);
        run(limit, 150, running -> 2.5 * UNLOADED);
        assertThat(limit.slots()).isGreaterThan(40);
        assertThat(latency.usual).isBetween(2 * UNLOADED, 2.6 * UNLOADED);
    }

    @Test
    void aServiceThatIsFarSlowerGetsATrialUpToWhatWasInFlight() {
        backlog.young.set(200);
        Limit limit = limit(20, false);
        for (int i = 0; i < 200 && !limit.hasPassed(now + 10); i++) {
            run(limit, 1, running -> 10 * UNLOADED);
        }
        assertThat(limit.hasPassed(now + 10)).isTrue();
        assertThat(limit.slots()).isGreaterThanOrEqualTo(200);
    }

    @Test
    void quickerAnswersLowerTheUnloadedLatency() {
        Limit limit = limit(10, false);
        refusing = false;
        run(limit, 6, running -> UNLOADED / 2);
        assertThat(limit.unloaded).isStrictlyBetween(0.55 * UNLOADED, UNLOADED);
        run(limit, 200, running -> UNLOADED / 2);
        assertThat(limit.unloaded).isBetween(0.49 * UNLOADED, 0.52 * UNLOADED);
    }

    @Test
    void theUnloadedLatencyLeavesRoomUnderTheTimeout() {
        latency.giveTimeout(1_000_000_000);
        Limit limit = new Limit(latency, backlog, 10, Double.POSITIVE_INFINITY, 0, now);
        assertThat(limit.unloaded).isBetween(0.15, 0.5);
        run(limit, 100, running -> 0.9);
        assertThat(limit.unloaded).isBetween(0.15, 0.5);
    }

    @Test
    void answersThatTakeNoTimeLeaveItANumber() {
        Limit limit = new Limit(latency, backlog, 10, 0, 0, now);
        run(limit, 10, running -> 0);
        assertThat(limit.slots()).isBetween(10, 100_000);
        assertThat(latency.usual).isFinite();
    }

    @Test
    void itIsNeedlessAWhileAfterItsLastRefusal() {
        Limit limit = limit(10, false);
        double wait = limit.needlessAt() - now;
        assertThat(wait).isBetween(1.0, 20.0);
        limit.onRefusal(now + 50);
        assertThat(limit.needlessAt() - wait).isBetween(now + 49.9, now + 50.1);
        latency.recent = 100;
        assertThat(limit.needlessAt()).isGreaterThan(now + 150);
    }
}
