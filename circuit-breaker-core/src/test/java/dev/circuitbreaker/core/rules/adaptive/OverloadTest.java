package dev.circuitbreaker.core.rules.adaptive;

import static dev.circuitbreaker.core.CircuitState.CLOSED;
import static dev.circuitbreaker.core.CircuitState.HALF_OPEN;
import static dev.circuitbreaker.core.CircuitState.OPEN;
import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.Permit;
import dev.circuitbreaker.core.testing.Fixture;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The adaptive preset against a service whose health depends on the calls that it is sent. */
class OverloadTest extends Fixture {
    private final List<CircuitBreaker> breakers = new ArrayList<>(List.of(breaker(config().adaptive())));
    private final CircuitBreaker breaker = breakers.get(0);
    private final SimulatedService service = new SimulatedService(clock, breakers);

    private void assertRecovers(double perSecond) {
        service.run(perSecond, 30);
        assertThat(service.run(perSecond, 5).refused()).isZero();
        assertThat(breakers).allSatisfy(each -> {
            assertThat(each.getState()).isEqualTo(CLOSED);
            assertThat(each.snapshot().limit()).isEmpty();
        });
    }

    private double shareOfCapacity(double perSecond, double seconds) {
        return service.run(perSecond, seconds).served() / service.capacity(seconds);
    }

    /** Collects, from now on, the first words of every reason that it gives while it is not closed. */
    private Set<String> watchReasons() {
        Set<String> reasons = new LinkedHashSet<>();
        service.beforeEachCall = () -> {
            if (breaker.getState() != CLOSED) {
                reasons.add(breaker.snapshot().reason().split("[;:]", 2)[0]);
            }
        };
        return reasons;
    }

    @AfterEach
    void thereAreOnlyFourTransitions() {
        assertOnlyTheUsualTransitions();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 4, 30})
    @Tag("slow")
    void instancesShareWhatAnOverloadedServiceCanCarry(int instances) {
        IntStream.range(1, instances).forEach(i -> breakers.add(breaker(config().adaptive())));
        service.run(250, 20);
        assertThat(shareOfCapacity(750, 30)).isGreaterThan(0.6);
        assertThat(shareOfCapacity(750, 20)).isGreaterThan(0.9);
        assertRecovers(250);
    }

    @Test
    void anOverloadIsOneIncidentWithOneReason() {
        service.workers = 5;
        service.run(50, 20);
        service.run(200, 10);
        // The queue that came before the limit may have let nothing succeed for a moment.
        assertThat(announced()).endsWith(OPEN, HALF_OPEN).doesNotContain(CLOSED);
        changes.clear();
        Set<String> reasons = watchReasons();
        assertThat(shareOfCapacity(200, 30)).isGreaterThan(0.9);
        assertThat(changes).isEmpty();
        assertThat(reasons).containsExactly("overloaded");
        assertThat(breaker.snapshot().limit().orElseThrow()).isBetween(5, 45);
        assertRecovers(50);
    }

    @ParameterizedTest
    @CsvSource({"1,false", "1.2,false", "1,true"})
    void workThatTakesMuchOfTheTimeoutIsStillServed(double timeout, boolean cancels) {
        service.work = 0.3 / Math.exp(0.125);
        service.timeout = timeout;
        if (cancels) {
            service.atTimeout = Permit::ignore;
        }
        service.run(40, 30);
        service.run(133, 30);
        assertThat(shareOfCapacity(133, 60)).isGreaterThan(0.8);
        assertRecovers(40);
    }

    @Test
    void anInstanceThatStartsDuringAnOverloadDoesNotLearnTheQueueAsUsual() {
        service.workers = 5;
        service.run(50, 10);
        service.run(200, 10);
        breakers.set(0, breaker(config().adaptive()));
        service.run(200, 30);
        assertThat(shareOfCapacity(200, 30)).isGreaterThan(0.85);
        assertRecovers(50);
    }

    @Test
    void anInstanceThatHasNeverSeenTheServiceHealthyFindsItsCapacity() {
        service.workers = 5;
        service.run(250, 30);
        assertThat(shareOfCapacity(250, 30)).isGreaterThan(0.85);
        assertRecovers(50);
    }

    @Test
    void aGrowingQueueIsLimitedBeforeAnyTimeout() {
        service.workers = 10;
        service.work = 0.02;
        service.timeout = 30;
        service.run(100, 20);
        service.work = 0.3;
        service.run(100, 10);
        assertThat(announced()).containsExactly(HALF_OPEN);
        assertThat(changes.get(0).reason()).matches("\\d+ calls have piled up, and their queue keeps growing");
        assertThat(shareOfCapacity(100, 60)).isGreaterThan(0.85);
        assertThat(breaker.snapshot().failures()).isZero();
        service.work = 0.02;
        assertRecovers(100);
    }

    @Test
    void aCallTimeoutIsKnownBeforeAnyCallReachesIt() {
        breaker.reconfigure(
                config().adaptive().callTimeout(Duration.ofSeconds(2)).build());
        service.workers = 5;
        service.timeout = 2;
        service.run(50, 20);
        assertThat(shareOfCapacity(130, 30)).isGreaterThan(0.9);
        assertThat(breaker.snapshot().failures()).isLessThan(50);
    }

    @Test
    void aServiceThatShedsLoadIsLeftToIt() {
        service.workers = 5;
        service.queueLimit = 10;
        service.run(50, 10);
        assertThat(shareOfCapacity(250, 20)).isGreaterThan(0.95);
        assertThat(changes).isEmpty();
    }

    @Test
    void aServiceThatComesBackColdIsNotFlooded() {
        service.workers = 8;
        service.run(100, 20);
        service.errors = 1;
        assertThat(service.run(100, 10).percentRefused()).isGreaterThan(80);
        service.errors = 0;
        service.work = 0.3;
        assertThat(shareOfCapacity(100, 30)).isGreaterThan(0.6);
        service.work = 0.05;
        assertRecovers(100);
    }

    @ParameterizedTest
    @CsvSource({"1000,0.05", "50,0.5", "250,0.5"})
    void aServiceThatIsOnlyBusierOrSlowerIsLeftAlone(double perSecond, double work) {
        service.workers = 10_000;
        service.timeout = 10;
        service.run(50, 20);
        service.work = work;
        service.run(perSecond, 10);
        assertThat(changes).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"100,0.2,0.5", "100,0.6,0.05", "11,0.6,0.05", "100,0.7,0.05", "300,0.8,1"})
    void quickErrorsBesideSuccessesAreLeftAlone(double perSecond, double errors, double work) {
        service.workers = 10_000;
        service.timeout = 60;
        service.work = work;
        service.run(perSecond, 10);
        service.errors = errors;
        service.run(perSecond, 30);
        assertThat(changes).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"0.01,0.06", "0.05,0.5", "0.2,2"})
    void bearableErrorsThatAllTakeTheSameTimeAreNoTimeouts(double work, double errorLatency) {
        service.workers = 10_000;
        service.timeout = 60;
        service.work = work;
        service.run(100, 10);
        service.errors = 0.6;
        service.errorLatency = errorLatency;
        service.run(100, 30);
        assertThat(changes).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(ints = {80, 150, 300, 600, 900})
    void aColdStartIntoSlowCallsOfManyLengthsIsLeftAlone(int perSecond) {
        service.workers = 100_000;
        service.timeout = 600;
        service.work = 3;
        service.sigma = 1.3;
        service.run(perSecond, 45);
        assertThat(changes).isEmpty();
    }

    @Test
    void callsThatPileUpInAHangAreNotCalledAnOverload() {
        service.workers = 10_000;
        service.timeout = 8;
        service.run(100, 20);
        service.hangs = 1;
        Set<String> reasons = watchReasons();
        service.run(400, 5);
        service.hangs = 0;
        assertRecovers(400);
        assertThat(reasons).isNotEmpty().doesNotContain("overloaded");
    }

    @ParameterizedTest
    @CsvSource({"100,0.1,1", "100,0.3,1", "10,0.2,1", "100,0.3,10"})
    void aMinorityOfHangsIsLeftAlone(double perSecond, double hangs, double timeout) {
        service.timeout = timeout;
        service.run(perSecond, 10);
        service.hangs = hangs;
        service.run(perSecond, 60);
        assertThat(changes).isEmpty();
    }

    @Test
    void aMajorityOfHangsIsLimited() {
        service.run(100, 10);
        service.hangs = 0.7;
        service.run(100, 10);
        Set<String> reasons = watchReasons();
        assertThat(service.run(100, 30).served()).isPositive();
        assertThat(announced()).containsExactly(HALF_OPEN);
        assertThat(breaker.snapshot().limit()).isPresent();
        assertThat(reasons).allMatch(reason -> reason.contains("calls time out after 1s"));
        service.hangs = 0;
        assertRecovers(100);
    }

    @ParameterizedTest
    @CsvSource({"true,false", "true,true", "false,false", "false,true"})
    void aTotalHangOpensItAndIsNeverCalledAnOverload(boolean seenHealthy, boolean cancels) {
        if (cancels) {
            service.atTimeout = Permit::ignore;
        }
        service.run(100, seenHealthy ? 10 : 0);
        service.hangs = 1;
        Set<String> reasons = watchReasons();
        service.run(100, 30);
        assertThat(breaker.getState()).isEqualTo(OPEN);
        assertThat(service.run(100, 30).percentRefused()).isGreaterThan(90);
        assertThat(reasons).containsExactly("calls time out after 1s");
        service.hangs = 0;
        assertRecovers(100);
        assertThat(reasons).isSubsetOf("calls time out after 1s", "recovering");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anOutageKeepsItsReasonAndIsNeverCalledAnOverload(boolean seenHealthy) {
        service.run(100, seenHealthy ? 10 : 0);
        service.errors = 1;
        Set<String> reasons = watchReasons();
        assertThat(service.run(100, 30).percentRefused()).isGreaterThan(90);
        service.errors = 0;
        assertRecovers(100);
        assertThat(reasons).containsExactly("calls fail", "recovering");
        assertThat(announced()).containsExactly(OPEN, HALF_OPEN, CLOSED);
    }

    @Test
    void aColdStartWhoseRegularErrorsComeLongBeforeAnySuccessIsLeftAlone() {
        service.workers = 100_000;
        service.timeout = 600;
        service.work = 2.4;
        service.errors = 0.3;
        service.errorLatency = 0.2;
        service.run(1000, 10);
        assertThat(changes).isEmpty();
    }
}
