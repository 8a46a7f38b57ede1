package dev.circuitbreaker.core.rules;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.circuitbreaker.core.util.Clock;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProbeScheduleTest {
    private static final long MILLIS = 1_000_000;
    private static final long SECONDS = 1000 * MILLIS;

    private final ProbeSchedule schedule = new ProbeSchedule(null, 10, 0, 0);

    /** Returns the schedule of an outage that starts so long after one of four seconds. */
    private static ProbeSchedule repeatAfter(long nanos) {
        ProbeSchedule earlier = new ProbeSchedule(null, 10, 0, 1000 * SECONDS);
        earlier.end(1004 * SECONDS);
        return new ProbeSchedule(earlier, 10, 0, 1004 * SECONDS + nanos);
    }

    /** With no errors the square is 2t / r, for 15 s to go at 10 calls a second. */
    @ParameterizedTest
    @CsvSource({"0,3", "0.2,2", "0.5,1", "0.9,1"})
    void probesComeSoonerWhereTheyMayMissTheRecovery(double usualErrors, double intervalSquared) {
        assertThat(new ProbeSchedule(null, 10, usualErrors, 0).interval(0))
                .isCloseTo(Math.sqrt(intervalSquared), within(1e-9));
    }

    /** At a call in ten seconds the cheapest intervals would be 10 s, 16 s and 37 s. */
    @ParameterizedTest
    @CsvSource({"0,2", "25,2", "185,10"})
    void aQuietServiceIsProbedWithinTwoSecondsOrATwentiethOfTheTimeToGo(long secondsLasted, double interval) {
        assertThat(new ProbeSchedule(null, 0.1, 0.5, 0).interval(secondsLasted * SECONDS))
                .isCloseTo(interval, within(1e-9));
    }

    /** The intervals are 1 s and 2 s. */
    @ParameterizedTest
    @CsvSource({"10,900", "0.1,1000"})
    void theWaitIsShortOfTheIntervalByTheGapBetweenCallsUpToAHalf(double callsPerSecond, long millis) {
        assertThat(new ProbeSchedule(null, callsPerSecond, 0.5, 0).untilNextProbe(Clock.NEVER, 0))
                .isCloseTo(millis * MILLIS, within(10L));
    }

    @ParameterizedTest
    @CsvSource({"0,4", "600000000000,4", "600000000001,15"})
    void anOutageWithinTenMinutesOfAnotherIsExpectedToLastAsLong(long nanosBetween, double horizon) {
        ProbeSchedule next = repeatAfter(nanosBetween);
        assertThat(next.horizon(next.startedAt)).isEqualTo(horizon);
    }

    @Test
    void anOutageThatHasLastedTwiceAsLongIsNoRepeat() {
        ProbeSchedule next = repeatAfter(SECONDS);
        assertThat(next.horizon(next.startedAt + 8 * SECONDS - 1)).isEqualTo(4);
        assertThat(next.horizon(next.startedAt + 8 * SECONDS)).isEqualTo(15 + 8);
    }

    /** The plan is 10 calls a second for the root of 3 seconds, so refusals times seconds come to 30. */
    @Test
    void aWaitEndsOnceItHasCostMoreThanTwiceThePlan() {
        schedule.untilNextProbe(Clock.NEVER, 0);
        for (int call = 0; call < 60; call++) {
            assertThat(schedule.onRefusal(SECONDS)).isFalse();
        }
        assertThat(schedule.onRefusal(SECONDS)).isTrue();
    }

    @Test
    void noSurgeEndsAWaitBeforeTheLeastInterval() {
        schedule.untilNextProbe(Clock.NEVER, 0);
        IntStream.range(0, 2000).forEach(call -> schedule.onRefusal(0));
        assertThat(schedule.onRefusal(50 * MILLIS - 1)).isFalse();
        assertThat(schedule.onRefusal(50 * MILLIS)).isTrue();
    }

    @Test
    void refusalsFromBeforeARelapseAreNotTrafficAfterIt() {
        IntStream.range(0, 100).forEach(call -> schedule.onRefusal(0));
        schedule.resume(5 * SECONDS);
        schedule.onProbe(5 * SECONDS + 100 * MILLIS);
        assertThat(schedule.callsPerSecond()).isCloseTo(10, within(1e-9));
    }
}
