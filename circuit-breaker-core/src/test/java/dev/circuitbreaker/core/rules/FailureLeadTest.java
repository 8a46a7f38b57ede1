package dev.circuitbreaker.core.rules;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The service is known: a call is overdue after 500 ms, so one is sampled every 15.625 ms. */
class FailureLeadTest {
    private static final long MILLIS = 1_000_000;
    private static final long SECONDS = 1000 * MILLIS;
    private static final long SPACING = 500 * MILLIS / 32;

    private TrafficStats stats = TrafficStatsTest.known(10);
    private FailureLead lead = new FailureLead(stats);
    private long now = 100 * SECONDS;

    private boolean samplesACall() {
        return (lead.onStart(now) & 1) != 0;
    }

    /** Starts 200 calls at once, and returns how many were sampled. */
    private long burst() {
        return IntStream.range(0, 200).filter(call -> samplesACall()).count();
    }

    /** Starts a call every 20 ms, and returns how many were sampled. */
    private int steadyTraffic(int seconds) {
        int sampled = 0;
        for (int call = 0; call < 50 * seconds; call++) {
            now += 20 * MILLIS;
            sampled += samplesACall() ? 1 : 0;
        }
        return sampled;
    }

    /** Leaves a full sample that reaches back two seconds, and has no room for another call yet. */
    private void fillSample() {
        burst();
        now += 2 * SECONDS;
        burst();
    }

    private List<Long> start(int calls) {
        return Stream.generate(() -> lead.onStart(now)).limit(calls).toList();
    }

    /** Makes a call a second, each ending at once as its letter says, and returns what the last failure showed. */
    private @Nullable Trouble play(String outcomes) {
        Trouble trouble = null;
        for (int i = 0; i < outcomes.length(); i++) {
            now += SECONDS;
            long start = lead.onStart(now);
            if (outcomes.charAt(i) == 'F') {
                trouble = lead.onFailure(start, now);
            } else {
                lead.onSuccess(start);
            }
        }
        return trouble;
    }

    @Test
    void aBurstFillsHalfTheSampleBesidesTheCallThatIsDue() {
        assertThat(burst()).isEqualTo(65);
        now += SPACING - 1;
        assertThat(burst()).isZero();
        now += 1;
        assertThat(burst()).isEqualTo(1);
        now += 60 * SECONDS;
        assertThat(burst()).as("idleness saves up no more").isEqualTo(65);
    }

    @ParameterizedTest
    @CsvSource({"500,2", "501,0"})
    void aFailureWidensTheSampleOnlyIfThatStillSpansFourTimesItsLength(long millis, int sampled) {
        fillSample();
        lead.onFailure(now - millis * MILLIS, now);
        assertThat(burst()).isEqualTo(sampled);
    }

    @Test
    void anyFailureWidensASampleThatIsNotFull() {
        now = SECONDS;
        burst();
        lead.onFailure(0, now);
        assertThat(burst()).isEqualTo(2);
    }

    @Test
    void aSlowFailureThatWasMissedStretchesTheSampleForAWhile() {
        fillSample();
        lead.onFailure(now - 32 * SECONDS, now);
        assertThat(steadyTraffic(10)).as("128 calls in four times 32 s").isBetween(10, 11);
        steadyTraffic(600);
        assertThat(steadyTraffic(10)).isEqualTo(500);
    }

    @Test
    void aCallOutsideTheSampleCannotSettleOneInIt() {
        burst();
        assertThat(lead.onFailure(lead.onStart(now), now)).isNull();
        assertThat(lead.hasFailures()).isFalse();
    }

    @Test
    void remembersOnlyFailuresAsFailures() {
        play("SS");
        start(1);
        assertThat(lead.hasFailures()).isFalse();
        play("F");
        assertThat(lead.hasFailures()).isTrue();
        play("S".repeat(128));
        assertThat(lead.hasFailures()).isFalse();
    }

    @Test
    void aSlowCallIsTakenToBeOneThatHasRunForThatLong() {
        start(1);
        lead.onSlowCall(SECONDS, now + SECONDS - 1);
        assertThat(lead.hasFailures()).isFalse();
        lead.onSlowCall(SECONDS, now + SECONDS);
        assertThat(lead.hasFailures()).isTrue();
    }

    @ParameterizedTest
    @CsvSource({"0,false", "1,true"})
    void runningCallsCountAsFailuresOnlyBesideAFailureThatWasOverdue(long nanosOverdue, boolean trouble) {
        start(10);
        now += SECONDS;
        long start = lead.onStart(now);
        assertThat(lead.onFailure(start, start + 500 * MILLIS + nanosOverdue) != null)
                .isEqualTo(trouble);
    }

    @ParameterizedTest
    @CsvSource({"0,false", "1,true"})
    void laterCallsCountAsFailuresOnlyOnceTheyAreOverdueToo(long nanosOverdue, boolean trouble) {
        long first = lead.onStart(now);
        now += SECONDS;
        start(10);
        assertThat(lead.onFailure(first, now + 500 * MILLIS + nanosOverdue) != null)
                .isEqualTo(trouble);
    }

    @Test
    void theWholeSampleIsEvidence() {
        long first = lead.onStart(now);
        for (int call = 1; call < 128; call++) {
            now += 20 * MILLIS;
            start(1);
        }
        assertThat(lead.onFailure(first, first + 10 * SECONDS))
                .isEqualTo(new Trouble(
                        Trouble.Kind.FAILURES,
                        "128 of 128 recent calls failed after about 10s, too many for chance",
                        128,
                        10 * SECONDS));
    }

    @ParameterizedTest
    @CsvSource({"0,true", "1,false"})
    void aFailureIsJudgedAmongTheCallsThatStartedInTheFirstEighthOfIt(long nanosShort, boolean trouble) {
        long first = lead.onStart(now);
        now += 8 * MILLIS;
        start(10).forEach(start -> lead.onFailure(start, now));
        assertThat(lead.onFailure(first, first + 8 * (now - first) - nanosShort) != null)
                .isEqualTo(trouble);
    }

    @Test
    void aLaterSuccessLetsTheErrorsBeforeItCount() {
        long first = lead.onStart(now);
        play("F".repeat(10) + "S");
        assertThat(lead.onFailure(first, now).reason()).startsWith("11 of 12 ");
    }

    /** At a call a second, the lead is ln 3600 / ln((1 - e) / e), with e a standard error above the error rate. */
    @ParameterizedTest
    @CsvSource({
        "0,   S,   0,  4", // e is at least 0.1
        "249, S,   0,  18", // and at most 0.39
        "124, S,   0,  10", // a quarter fail, so e is 0.30
        "124, S,   10, 5", // the usual rate counts for ten calls, so e is 0.17
        "124, S,   63, 4",
        "124, S,   64, 10", // half a sample of good luck does not lower the usual rate
        "0,   FSS, 10, 10", // the sample shows a rise first
    })
    void theLeadNeededFollowsFromTheErrorRate(int usualFailures, String pattern, int repeats, int needed) {
        stats = new TrafficStats();
        stats.sawOutcomes(usualFailures, 497);
        lead = new FailureLead(stats);
        play(pattern.repeat(repeats));
        assertThat(play("F".repeat(needed - 1))).isNull();
        assertThat(play("F").failures()).isEqualTo(needed);
    }

    @Test
    void onlyTheCallsBeforeTheShortestWorstStretchTeachTheUsualRate() {
        stats = new TrafficStats();
        lead = new FailureLead(stats);
        play("S".repeat(60) + "FS");
        assertThat(play("FFFF").reason()).isEqualTo("4 of 4 recent calls failed, too many for chance");
        assertThat(stats.errorRate()).isEqualTo((1 + 1.0) / (62 + 3));
    }
}
