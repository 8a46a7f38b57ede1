package dev.circuitbreaker.core.timer;

import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.util.Clock;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class DeadlineTest {
    private static final long SECOND = 1_000_000_000;

    private final ManualTimer timer = new ManualTimer();
    private final List<Long> passedAt = new ArrayList<>();
    private final Deadline deadline = new Deadline(timer, new Object(), () -> passedAt.add(timer.now()));

    @Test
    void oneAlarmServesManyCallsAndEndsOnlyTheLateOne() {
        for (int call = 0; call < 100; call++) {
            deadline.set(1000);
            timer.advance(1);
            assertThat(deadline.clear()).isFalse();
        }
        assertThat(timer.everSet).isOne();

        deadline.set(1000);
        timer.advance(5000);
        assertThat(passedAt).containsExactly(1100L);
        assertThat(deadline.clear()).isTrue();
    }

    @Test
    void aShorterLimitBringsTheAlarmForward() {
        deadline.set(1000);
        deadline.clear();
        deadline.set(10);
        timer.advance(10);

        assertThat(passedAt).containsExactly(10L);
        assertThat(timer.nextAt()).isEqualTo(Clock.NEVER);
    }

    @Test
    void aLongLimitTakesFewLooksAndLeavesNothingBehindForLong() {
        deadline.set(1000 * SECOND);
        deadline.clear();
        timer.advance(SECOND);
        assertThat(timer.nextAt()).isEqualTo(Clock.NEVER);

        deadline.set(1000 * SECOND);
        timer.advance(2000 * SECOND);
        assertThat(passedAt).containsExactly(1001 * SECOND);
        assertThat(timer.everSet).isEqualTo(11);
    }
}
