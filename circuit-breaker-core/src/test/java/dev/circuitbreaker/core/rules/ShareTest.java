package dev.circuitbreaker.core.rules;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class ShareTest {
    private static final long SECOND = 1_000_000_000;
    private final Share share = new Share();

    @Test
    void slotsAreKeptWhileOtherCallsWantThem() {
        assertThat(share.leavesRoom(2, 3)).isTrue();
        assertThat(share.leavesRoom(3, 4)).isFalse();
        for (int i = 0; i < 3; i++) {
            share.onForeground(false);
        }
        assertThat(share.leavesRoom(7, 10)).isTrue();
        assertThat(share.leavesRoom(8, 10)).isFalse();
        for (int i = 0; i < 300; i++) {
            share.onBackground(0);
        }
        assertThat(share.leavesRoom(8, 10)).isTrue();
        assertThat(share.leavesRoom(2, 3)).isFalse();
        assertThat(share.leavesRoom(0, 1)).isTrue();
    }

    @Test
    void onlyASecondLongRunOfRefusalsHalvesThePaceForLong() {
        long now = 0;
        for (int minute = 1; minute <= 2; minute++) {
            for (int i = 0; i < 600; i++) {
                now += SECOND / 1000;
                share.onBackground(now);
            }
            share.onThrottled(true, Duration.ZERO, now);
            now = SECOND * 60 * minute;
            for (int i = 0; i < 100; i++) {
                share.onSuccess(now);
            }
            assertThat(share.isPacing()).isEqualTo(minute == 2);
        }
        share.onBackground(now);
        assertThat(share.untilBackground(now) / 1e9).isBetween(0.189, 0.192);

        // One more such run, however much later, shows that the quota is still there.
        share.onThrottled(true, Duration.ZERO, now + 600 * SECOND);
        now += 610 * SECOND;
        share.onSuccess(now);
        for (int seconds = 899; seconds <= 900; seconds++) {
            for (int i = 0; i < 100; i++) {
                share.onSuccess(now + seconds * SECOND);
            }
            assertThat(share.isPacing()).isEqualTo(seconds == 899);
        }
    }

    @Test
    void anAskedWaitIsHonouredUpToAMinute() {
        share.onThrottled(true, Duration.ofSeconds(7), SECOND);
        assertThat(share.untilBackground(SECOND)).isEqualTo(7 * SECOND);
        share.onThrottled(true, Duration.ofSeconds(Long.MAX_VALUE), SECOND);
        assertThat(share.untilBackground(SECOND)).isEqualTo(60 * SECOND);
    }

    @Test
    void pausesDoubleUntilTheyAreOfNoUse() {
        long now = 0;
        for (int round = 0; round < 5; round++) {
            assertThat(share.onThrottled(true, Duration.ZERO, now)).isEqualTo(round < 4);
            share.onThrottled(true, Duration.ZERO, now);
            assertThat(share.untilBackground(now)).isEqualTo((SECOND / 8) << round);
            now += share.untilBackground(now);
        }
        assertThat(share.isPacing()).isTrue();
        share.onSuccess(now);
        assertThat(share.isPacing()).isFalse();
    }

    @Test
    void anotherCallsRefusalSlowsThePaceUntilCallsSucceed() {
        long now = 0;
        for (int i = 0; i < 200; i++) {
            now += SECOND / 2;
            share.onBackground(now);
        }
        share.onThrottled(false, Duration.ZERO, now);
        assertThat(share.untilBackground(now) / 1e9).isBetween(0.74, 0.75);
        for (int i = 1; i <= 80; i++) {
            share.onSuccess(now);
            if (i == 37) {
                assertThat(share.untilBackground(now) / 1e9).isBetween(0.36, 0.375);
            }
        }
        assertThat(share.isPacing()).isFalse();
    }
}
