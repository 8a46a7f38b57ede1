package dev.circuitbreaker.core.rules;

import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.util.Clock;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class OutageTest {
    private static final long SECOND = 1_000_000_000;
    private static final long BEGAN = 1000 * SECOND;

    private final Outage outage = new Outage(120 * SECOND, BEGAN);

    private long waitAfterAProbeAt(long now) {
        outage.onCall(true, now);
        return outage.untilProbe(now);
    }

    @Test
    void theCallsBetweenProbesGrowWithTheRootOfAllCalls() {
        List<Integer> probes = new ArrayList<>();
        for (int call = 0; call < 10_000; call++) {
            boolean sent = outage.untilProbe(BEGAN) == 0;
            outage.onCall(sent, BEGAN);
            if (sent) {
                probes.add(call);
            }
        }
        assertThat(probes).startsWith(1).hasSizeBetween(70, 200);
        assertThat(probes).filteredOn(call -> call < 100).hasSizeBetween(8, 20);
        assertThat(probes).filteredOn(call -> call >= 9000).hasSizeBetween(3, 10);
    }

    @Test
    void theWaitIsASecondThenAShareOfTheOutageAndAtMostTheLongest() {
        assertThat(outage.untilProbe(BEGAN + SECOND - 1)).isOne();
        assertThat(outage.untilProbe(BEGAN + 2 * SECOND)).isZero();
        assertThat(waitAfterAProbeAt(BEGAN + 2 * SECOND)).isEqualTo(SECOND);
        assertThat(waitAfterAProbeAt(BEGAN + 320 * SECOND)).isBetween(8 * SECOND, 40 * SECOND);
        assertThat(waitAfterAProbeAt(BEGAN + 100_000 * SECOND)).isEqualTo(120 * SECOND);
    }

    @Test
    void anAskedWaitHoldsAgainstAnyNumberOfCallsAndAShorterOne() {
        outage.onFailure(15 * SECOND, BEGAN);
        outage.onFailure(0, BEGAN);
        for (int i = 0; i < 1000; i++) {
            outage.onCall(false, BEGAN);
        }
        assertThat(outage.untilProbe(BEGAN + SECOND)).isEqualTo(14 * SECOND);
        assertThat(outage.idleAt()).isEqualTo(BEGAN + 15 * SECOND);
        assertThat(outage.untilProbe(BEGAN + 15 * SECOND)).isZero();
    }

    @Test
    void anEndlessWaitDoesNotOverflow() {
        outage.onFailure(Long.MAX_VALUE, BEGAN);
        assertThat(outage.idleAt()).isEqualTo(Clock.NEVER);
        assertThat(outage.untilProbe(BEGAN)).isPositive();
    }

    @Test
    void itIsIdleOneWaitAfterTheLatestCallOrFailure() {
        assertThat(outage.idleAt()).isEqualTo(BEGAN + SECOND);
        outage.onCall(false, BEGAN + 5);
        assertThat(outage.idleAt()).isEqualTo(BEGAN + SECOND + 5);
        outage.onFailure(0, BEGAN + 9);
        assertThat(outage.idleAt()).isEqualTo(BEGAN + SECOND + 9);
    }

    @Test
    void whileItAwaitsAProbeOneGoesAtOnceAndRefusalsEarnNoOther() {
        outage.awaitProbe(BEGAN);
        assertThat(outage.untilProbe(BEGAN)).isZero();
        assertThat(outage.idleAt()).isEqualTo(Clock.NEVER);
        outage.onCall(true, BEGAN);
        for (int i = 0; i < 1000; i++) {
            outage.onCall(false, BEGAN);
        }
        assertThat(outage.untilProbe(BEGAN)).isEqualTo(SECOND);
        outage.onFailure(0, BEGAN);
        assertThat(outage.untilProbe(BEGAN)).isZero();
    }
}
