package dev.circuitbreaker.core.rules;

import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.Ending;
import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.util.Clock;
import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The adaptive rule's parts at the edges that ordinary traffic seldom meets. */
class EdgesTest {
    private static final long SECOND = 1_000_000_000;

    private final Signs signs = new Signs(new Clock(() -> 0), 0);
    private final Latency latency = signs.latency;
    private final Backlog backlog = signs.backlog;
    private long now;

    private Backlog.Sign aSecondOf(int running, int answers, double took) {
        backlog.young.addAndGet(running - backlog.running());
        for (int i = 0; i < answers; i++) {
            backlog.onSuccess(took, 1);
        }
        now += SECOND;
        return backlog.look(now);
    }

    private void fail() {
        signs.onStart(now).onEnd(Outcome.FAILURE, new Ending.Threw(new IOException()), now, now);
    }

    @ParameterizedTest
    @CsvSource({"100,12", "105,16"})
    void callsInFlightThatLevelOffTeachTheNewLatency(int level, int seconds) {
        latency.setUsual(0.1);
        aSecondOf(100, 10, 8);
        for (int i = 2; i < seconds; i++) {
            aSecondOf(level, 10, 8);
        }
        assertThat(latency.usual).isEqualTo(0.1);

        aSecondOf(level, 10, 8);

        assertThat(latency.usual).isEqualTo(8);
        assertThat(backlog.isCalm()).isTrue();
    }

    @ParameterizedTest
    @CsvSource({"136,NONE", "137,QUEUE"})
    void aQueueHasToGrowByAQuarterAndMoreThanChance(int running, Backlog.Sign sign) {
        latency.setUsual(0.1);
        aSecondOf(100, 20, 3);
        aSecondOf(115, 20, 3);

        assertThat(aSecondOf(running, 20, 3)).isEqualTo(sign);
    }

    @ParameterizedTest
    @CsvSource({"15,NONE", "16,QUEUE", "25,QUEUE", "26,NONE"})
    void answersThatChangeByMoreThanAQuarterShowNoQueue(int answers, Backlog.Sign sign) {
        latency.setUsual(0.1);
        aSecondOf(100, 20, 3);
        aSecondOf(112, 20, 3);
        aSecondOf(124, 20, 3);

        assertThat(aSecondOf(138, answers, 3)).isEqualTo(sign);
    }

    @ParameterizedTest
    @CsvSource({"19,NONE", "20,SILENCE"})
    void silenceNeedsTwentyCalls(int running, Backlog.Sign sign) {
        latency.setUsual(0.1);
        aSecondOf(0, 100, 0.1);
        for (int i = 7; i > 0; i--) {
            aSecondOf(running - i, 0, 0);
        }

        assertThat(aSecondOf(running, 0, 0)).isEqualTo(sign);
    }

    @Test
    void aLostCallIsForgottenAfterMoreThanTwoMinutes() {
        backlog.young.set(1);
        for (int second : new int[] {60, 61, 121}) {
            backlog.look(second * SECOND);
            assertThat(backlog.running()).isOne();
        }

        backlog.look(122 * SECOND);

        assertThat(backlog.running()).isZero();
    }

    @Test
    void aRestartBeginsANewLook() {
        latency.setUsual(0.1);
        backlog.restart(10 * SECOND);
        backlog.onSuccess(0.1, 50);

        backlog.look(11 * SECOND);

        assertThat(backlog.usualRunning()).isEqualTo(5);
    }

    @Test
    void itRemembersFailuresAndSlowCallsUntilItCloses() {
        assertThat(signs.hasFailures()).isFalse();
        fail();
        assertThat(signs.hasFailures()).isTrue();
        signs.close(now);
        assertThat(signs.hasFailures()).isFalse();

        for (int i = 0; i < 5; i++) {
            signs.onSlowCall(now);
        }
        signs.onStart(now).onEnd(Outcome.SUCCESS, Ending.Known.SUCCEEDED, now, now);
        assertThat(signs.hasFailures()).isTrue();
        assertThat(signs.manyHang()).isTrue();
        signs.close(now);
        assertThat(signs.hasFailures()).isFalse();
    }

    @Test
    void mostCallsHangOnceTheirLeadHasLastedHalfTheTimeout() {
        signs.under(CircuitBreakerConfig.builder()
                .adaptive()
                .callTimeout(Duration.ofSeconds(2))
                .build());
        for (int i = 0; i < 4; i++) {
            signs.onSlowCall(now);
        }

        assertThat(signs.mostHang(SECOND)).isFalse();
        assertThat(signs.mostHang(SECOND + 1)).isTrue();
        assertThat(signs.isSilent(0)).isFalse();
    }

    @ParameterizedTest
    @CsvSource({"1,999,false", "1,1000,true", "2,999,true"})
    void aQuotaThatIsRenewedEverySecondIsNoOutage(int askedSeconds, long millisSinceSuccess, boolean outage) {
        now = 5 * SECOND;
        signs.onStart(now).onEnd(Outcome.SUCCESS, Ending.Known.SUCCEEDED, now, now);
        now += millisSinceSuccess * 1_000_000;

        Outcome throttled = Outcome.failure(Duration.ofSeconds(askedSeconds));
        for (int i = 0; i < 100; i++) {
            signs.onStart(now).onEnd(throttled, new Ending.Threw(new IOException()), now, now);
        }

        assertThat(signs.allFail).isEqualTo(outage);
    }

    @Test
    void aFloodIsSampledUntilCallsFail() {
        for (int i = 0; i < 1000; i++) {
            signs.onStart(now);
        }
        now += 10_000_001;
        fail();
        signs.onFailure(now);
        assertThat(isSampling()).isTrue();

        fail();
        signs.onFailure(now);

        assertThat(isSampling()).isFalse();
    }

    private boolean isSampling() {
        boolean all = true;
        for (int i = 0; i < 20; i++) {
            all &= signs.timesCalls();
        }
        return !all;
    }
}
