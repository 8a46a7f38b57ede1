package dev.circuitbreaker.core.rules;

import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.util.Clock;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LearnedLimitTest {
    private static final long MILLIS = 1_000_000;
    private final TrafficStats stats = TrafficStatsTest.known(10);
    private long now = 1000 * MILLIS;
    private LearnedLimit limit = new LearnedLimit(stats, 20, 50 * MILLIS, 0, false, now);

    private List<Long> fill() {
        return IntStream.rangeClosed(1, limit.slots())
                .mapToObj(running -> limit.onStart(now, running))
                .toList();
    }

    /** Fills every slot, answers all after so long, and returns the limit that follows. */
    private int round(long millis, boolean refusing) {
        List<Long> starts = fill();
        if (refusing) {
            limit.onRefusal(now);
        }
        now += millis * MILLIS;
        starts.forEach(start -> limit.onSuccess(start, now));
        return limit.slots();
    }

    private @Nullable Trouble failRound(long millis) {
        List<Long> starts = fill();
        now += millis * MILLIS;
        int before = limit.slots();
        Trouble trouble = null;
        for (int i = 0; i < starts.size() && trouble == null && limit.slots() == before; i++) {
            trouble = limit.onFailure(starts.get(i), now, true);
        }
        return trouble;
    }

    @Test
    void growsOnlyWhileItRefusesAndOnlyTowardsTheTarget() {
        assertThat(limit.hasWorked()).isFalse();
        assertThat(round(50, false)).isEqualTo(20);
        assertThat(limit.hasWorked()).isTrue();
        assertThat(round(50, true)).isEqualTo(40);
        assertThat(round(400, true)).isEqualTo(50);
        assertThat(limit.reason(100))
                .matches("recovering: it sends 50 calls at once, and answers take (399|400)ms against a usual 51ms");
    }

    @ParameterizedTest
    @CsvSource({"510,16", "714,14", "5000,10"})
    void lateAnswersCutItByAFifthToAHalf(long millis, int expected) {
        assertThat(round(millis, true)).isEqualTo(expected);
        assertThat(limit.reason(3)).startsWith("overloaded: it sends 3 calls");
    }

    @Test
    void aCutThatShortensNothingIsTakenBack() {
        assertThat(round(1000, true)).isEqualTo(10);
        assertThat(round(900, true)).isEqualTo(20);
        assertThat(round(900, true)).isEqualTo(40);
        assertThat(limit.patience() / MILLIS).isBetween(7199L, 7200L);
    }

    @Test
    void aCutThatHelpsIsFollowedByAnother() {
        assertThat(round(2000, true)).isEqualTo(10);
        assertThat(round(1000, true)).isEqualTo(5);
        assertThat(round(990, true)).as("back to where cuts stopped helping").isEqualTo(10);
    }

    @ParameterizedTest
    @CsvSource({"600,0,133,30", "600,0,600,10", "10000,0,222,30", "1000,1,480,25", "600,0,700,14"})
    void staysWellInsideATimeout(long timeout, int unknown, long millis, int expected) {
        limit = new LearnedLimit(
                unknown == 1 ? new TrafficStats() : stats, 20, 400 * MILLIS, timeout * MILLIS, true, now);
        assertThat(round(millis, true)).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource({"2,14", "1000,10"})
    void failuresCutALimitThatHasWorkedOnceAndThenEndIt(long millis, int expected) {
        round(50, false);
        now += 2000 * MILLIS;
        assertThat(failRound(millis)).isNull();
        assertThat(limit.slots()).isEqualTo(expected);
        assertThat(failRound(millis)).isNotNull();
    }

    @Test
    void failuresEndALimitThatHasNeverWorked() {
        assertThat(failRound(2)).isNotNull();
        assertThat(limit.closesAt()).isEqualTo(Clock.NEVER);
    }

    @Test
    void closesAfterTenQuietLatencies() {
        long began = now;
        assertThat(limit.closesAt()).isEqualTo(Clock.NEVER);
        for (long quietMillis : new long[] {60_000, 60_000, 500}) {
            limit.onSuccess(limit.onStart(now, 1), now + 50 * MILLIS);
            assertThat(limit.closesAt()).isEqualTo(began + quietMillis * MILLIS);
        }
        limit = new LearnedLimit(stats, 20, 50 * MILLIS, 0, false, now);
        round(600, true);
        assertThat(limit.closesAt())
                .as("after an overload, ten times the target")
                .isEqualTo(now + 5000 * MILLIS);
    }

    @Test
    void aCutStartsFromTheSlotsInUse() {
        limit = new LearnedLimit(stats, 1000, 50 * MILLIS, 0, false, now);
        List<Long> starts = IntStream.rangeClosed(1, 8)
                .mapToObj(running -> limit.onStart(now, running))
                .toList();
        starts.forEach(start -> limit.onSuccess(start, now + 2000 * MILLIS));
        assertThat(limit.slots()).isEqualTo(4);
    }

    @Test
    void cutsAreNotTakenBackBeforeTheyHaveHalvedIt() {
        assertThat(round(510, true)).isEqualTo(16);
        assertThat(round(510, true)).isEqualTo(13);
    }
}
