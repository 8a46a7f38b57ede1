package dev.circuitbreaker.core.rules.adaptive;

import static dev.circuitbreaker.core.CircuitState.CLOSED;
import static dev.circuitbreaker.core.CircuitState.HALF_OPEN;
import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitBreakerException.Kind;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.Permit;
import dev.circuitbreaker.core.Permits;
import dev.circuitbreaker.core.testing.CapturedLog;
import dev.circuitbreaker.core.testing.FakeTicker;
import dev.circuitbreaker.core.testing.Fixture;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What is promised of the adaptive rule's limit, whatever numbers the rule arrives at. */
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class LearnedLimitTest extends Fixture {
    private final CapturedLog log = new CapturedLog();
    private final CircuitBreaker breaker = breaker(config().adaptive());
    private final Traffic traffic = new Traffic(breaker, clock);

    @AfterEach
    void restoreLog() {
        log.close();
    }

    static IntStream seeds() {
        return IntStream.range(0, 20);
    }

    /** Takes every free slot. */
    private static List<Permit> fill(CircuitBreaker breaker) {
        return Stream.generate(breaker::tryAcquire)
                .limit(10_000)
                .takeWhile(Objects::nonNull)
                .toList();
    }

    private static int limitOf(CircuitBreaker breaker) {
        return breaker.snapshot().limit().orElseThrow();
    }

    private void overload() {
        traffic.healthy(30);
        traffic.overload(30);
        assertThat(breaker.getState()).isEqualTo(HALF_OPEN);
    }

    private void assertRecovers() {
        for (int second = 0; second < 600 && breaker.getState() != CLOSED; second++) {
            traffic.healthy(1);
        }
        // It may yet find the last trouble's lost calls, and must get over that too.
        traffic.healthy(30);
        int refused = traffic.refused;
        traffic.healthy(10);
        assertThat(breaker.getState()).isEqualTo(CLOSED);
        assertThat(traffic.refused).isEqualTo(refused);
        assertNoLimit(breaker);
    }

    @Test
    void thereIsNoneWhileClosedOpenOrProbing() {
        assertNoLimit(breaker);
        assertNoLimit(open(breaker));
        clock.advance(retryAfter(breaker));
        fill(breaker);
        assertRefuses(breaker, Kind.PROBING, HALF_OPEN);
        assertNoLimit(breaker);
    }

    @Test
    void itAdmitsAsManyAsItShowsAndRefusesTheRest() {
        int limit = limitOf(limited(breaker));
        assertSlots(breaker, 0, limit);
        List<Permit> calls = fill(breaker);
        assertThat(calls).hasSize(limit);
        assertSlots(breaker, limit, limit);
        assertThat(breaker.canExecute()).isFalse();
        assertRefuses(breaker, Kind.LIMIT, HALF_OPEN);
        assertThat(breaker.snapshot().rejected()).isEqualTo(2);
        assertThat(breaker.snapshot().reason())
                .containsPattern("\\b" + limit + " calls?\\b")
                .startsWith("recovering: ");
        calls.get(0).ignore();
        assertSlots(breaker, limit - 1, limit);
    }

    @Test
    void callsThatNeverEndCannotWedgeIt() {
        limited(breaker);
        for (int round = 0; round < 5; round++) {
            assertThat(fill(breaker)).isNotEmpty();
            for (int second = 0; second < 600 && !breaker.canExecute(); second++) {
                clock.seconds(1);
            }
        }
        assertRecovers();
    }

    @Test
    void aChangingLimitIsNoTransitionAndNoLogLine() {
        Set<Integer> limits = new HashSet<>();
        traffic.healthy(30);
        for (int second = 0; second < 60 && breaker.snapshot().limit().isEmpty(); second++) {
            traffic.overload(1);
        }
        changes.clear();
        log.lines.clear();
        traffic.eachTick = () -> limits.add(limitOf(breaker));
        traffic.overload(20);
        traffic.run(20, 6, 2, true);
        assertThat(limits).hasSizeGreaterThan(1);
        assertThat(changes).isEmpty();
        assertThat(log.lines).isEmpty();
    }

    @Test
    void maxConcurrentCallsCapsIt() {
        overload();
        int learned = limitOf(breaker);
        breaker.reconfigure(config().adaptive().maxConcurrentCalls(learned + 1).build());
        assertSlots(breaker, traffic.inFlight(), learned);

        int cap = learned / 2;
        breaker.reconfigure(config().adaptive().maxConcurrentCalls(cap).build());
        assertSlots(breaker, traffic.inFlight(), cap);
        traffic.overload(5);
        traffic.eachTick = () -> {
            assertThat(limitOf(breaker)).isBetween(1, cap);
            assertThat(traffic.inFlight()).isLessThan(cap);
        };
        traffic.overload(30);
    }

    @Test
    void aStreamGivesItsSlotBackAtItsFirstItem() {
        int limit = limitOf(limited(breaker));
        long successes = breaker.snapshot().successes();
        Permit stream = breaker.acquire();
        assertSlots(breaker, 1, limit);
        stream.responded();
        assertThat(breaker.snapshot().running()).hasValue(0);
        clock.seconds(3600);
        stream.success();
        assertThat(breaker.snapshot().successes()).isEqualTo(successes + 1);
        assertThat(breaker.snapshot().transitionsTo(CircuitState.OPEN)).isOne();
    }

    @Test
    void streamsThatDeliverAndAreCancelledMuchLaterAreNoTimeouts() {
        traffic.healthy(30);
        for (int i = 0; i < 300; i++) {
            Permit stream = breaker.acquire();
            clock.millis(10);
            stream.responded();
            clock.seconds(5);
            stream.ignore();
        }
        assertThat(changes).isEmpty();
        assertThat(breaker.snapshot().ignored()).isEqualTo(300);
    }

    @Test
    void aCallBecomesSlowOnTimeHoweverTheRuleRoundsItsStart() {
        limited(breaker)
                .reconfigure(config().adaptive()
                        .slowCallThreshold(Duration.ofMillis(100))
                        .build());
        long failures = breaker.snapshot().failures();
        int calls = fill(breaker).size();
        for (int i = 0; i < 10; i++) {
            // A limit that refuses nothing is lifted.
            assertRefuses(breaker, Kind.LIMIT, HALF_OPEN);
            clock.millis(10);
        }
        assertThat(breaker.snapshot().failures()).isEqualTo(failures);
        clock.advance(Duration.ofNanos(1));
        assertThat(breaker.snapshot().failures()).isEqualTo(failures + calls);
    }

    @Test
    void aNestedCallSharesItsSlot() throws Throwable {
        int limit = limitOf(limited(breaker));
        Permit outer = fill(breaker).get(0);
        Permits.callOf(outer)
                .runUntimed(() -> breaker.execute(() -> {
                    assertSlots(breaker, limit, limit);
                    return "inner";
                }));
        assertThat(breaker.snapshot().running()).hasValue(limit);
    }

    @Test
    void eachKeyLearnsItsOwn() {
        var registry = new CircuitBreakerRegistry(
                factory(config().adaptive().maxKeys(2)).build());
        CircuitBreaker sick = limited(registry.get("shop", "sick"));
        fill(sick);
        for (int i = 0; i < 10; i++) {
            acquire(registry.get("shop", "well" + i), 50);
            assertNoLimit(registry.get("shop", "well" + i));
        }
        assertNoLimit(registry.get("shop"));
        assertRefuses(registry.get("shop", "sick"), Kind.LIMIT, HALF_OPEN);
    }

    @Test
    void afterAHoldTheSuccessesOfKeysCloseTheirName() {
        var registry = new CircuitBreakerRegistry(factory(config().adaptive()).build());
        registry.get("shop").holdOpen(Duration.ofSeconds(10), "restart");
        clock.seconds(10);
        new Traffic(registry.get("shop", "a"), clock).healthy(90);
        assertThat(registry.get("shop").getState()).isEqualTo(CLOSED);
        assertNoLimit(registry.get("shop"));
    }

    @Test
    void observeModeLearnsItAndRefusesNothing() {
        int limit = limitOf(limited(breaker));
        breaker.reconfigure(
                config().adaptive().mode(CircuitBreakerConfig.Mode.OBSERVE).build());
        List<Permit> calls = acquire(breaker, limit + 7);
        assertSlots(breaker, limit, limit);
        assertThat(breaker.snapshot().wouldReject()).isEqualTo(7);
        calls.forEach(Permit::success);
        assertRecovers();
        assertThat(breaker.snapshot().rejected()).isZero();
    }

    @Test
    void aHoldClosedLiftsIt() {
        overload();
        breaker.holdClosed(Duration.ofSeconds(10), "sale");
        int refused = traffic.refused;
        traffic.overload(9);
        assertThat(traffic.refused).isEqualTo(refused);
        assertNoLimit(breaker);
    }

    @Test
    void anotherRuleReplacesItWithProbes() {
        Permit running = limited(breaker).acquire();
        breaker.reconfigure(config().halfOpenMaxAttempts(1).successThreshold(1).build());
        assertNoLimit(breaker);
        assertRefuses(breaker, Kind.PROBING, HALF_OPEN);
        running.success();
        assertThat(breaker.getState()).isEqualTo(CLOSED);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    @Tag("slow")
    void afterAnyHistoryHealthyTrafficClosesIt(int seed) {
        traffic.randomHistory(seed);
        breaker.reconfigure(CircuitBreakerConfig.adaptive());
        assertRecovers();
    }

    @ParameterizedTest
    @MethodSource("seeds")
    @Tag("slow")
    void snapshotsChangeNoDecision(int seed) {
        assertThat(refusalsOverTime(seed, true)).isEqualTo(refusalsOverTime(seed, false));
    }

    private static List<Integer> refusalsOverTime(int seed, boolean watched) {
        FakeTicker clock = new FakeTicker();
        CircuitBreaker breaker = CircuitBreaker.of("shop", CircuitBreakerConfig.adaptive(), clock);
        Traffic traffic = new Traffic(breaker, clock);
        List<Integer> refusals = new ArrayList<>();
        traffic.eachTick = () -> {
            refusals.add(traffic.refused);
            if (watched && refusals.size() % 7 == 0) {
                breaker.snapshot();
                breaker.canExecute();
            }
        };
        traffic.randomHistory(seed);
        return refusals;
    }
}
