package dev.circuitbreaker.core.engine;

import static dev.circuitbreaker.core.CircuitState.CLOSED;
import static dev.circuitbreaker.core.CircuitState.OPEN;
import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.Permit;
import dev.circuitbreaker.core.StateChange;
import dev.circuitbreaker.core.testing.CapturedLog;
import dev.circuitbreaker.core.testing.Fixture;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class KeysTest extends Fixture {
    private CircuitBreakerRegistry registry = registry(3);

    private CircuitBreakerRegistry registry(int maxKeys) {
        return new CircuitBreakerRegistry(factory(config().maxKeys(maxKeys)).build());
    }

    private CircuitBreaker key(String key) {
        return registry.get("shop", key);
    }

    private Set<String> keys() {
        return registry.getKeys("shop").keySet();
    }

    @Test
    void eachKeyDecidesAloneAndCountsTogether() {
        assertThat(keys()).isEmpty();
        try (var log = new CapturedLog()) {
            open(key("a\n<b>"));
            assertThat(log.lines)
                    .containsExactly("WARNING Circuit breaker 'shop' key 'a <b>' CLOSED -> OPEN: 5 failures in a row");
        }
        succeed(key("b"), 1);
        assertThat(key(null)).isSameAs(registry.get("shop"));
        assertThat(registry.getStates()).containsExactly(Map.entry("shop", CLOSED));
        assertThat(List.of(
                        key(null).snapshot().successes(), key(null).snapshot().failures()))
                .containsExactly(1L, 5L);
        assertThat(changes).extracting(StateChange::key).containsExactly(Optional.of("a\n<b>"));
    }

    @Test
    void anOpenKeySurvivesAFlood() {
        registry = registry(100);
        CircuitBreaker broken = open(key("broken"));
        CircuitBreaker regular = key("regular");
        for (int i = 0; i < 20_000; i++) {
            succeed(key("flood-" + i), 1);
            assertThat(key("regular")).isSameAs(regular);
        }
        assertThat(key("broken")).isSameAs(broken);
        assertThat(broken.tryAcquire()).isNull();
        assertThat(keys()).hasSize(100);
        assertThat(key(null).snapshot().successes()).isEqualTo(20_000);
    }

    @Test
    void theLongestIdleClosedKeyGoesFirst() {
        List.of("a", "b", "c", "c", "b", "a", "d").forEach(this::key);
        assertThat(keys()).containsOnly("a", "b", "d");
        open(key("b"));
        clock.seconds(30);
        List.of("e", "f", "g").forEach(this::key);
        assertThat(keys()).containsOnly("b", "f", "g");
    }

    @Test
    void withNothingToDropANewKeyUsesTheNamesBreaker() {
        List.of("a", "b").forEach(key -> open(key(key)));
        key("held").forceOpen();
        assertThat(key("d")).isSameAs(key(null));

        clock.seconds(30);
        succeed(key("a"), 1);
        assertThat(key("b").canExecute()).as("reading is not calling").isTrue();
        open(key("d"));
        assertThat(keys()).containsOnly("a", "held", "d");
        assertThat(key("e")).isSameAs(key(null));

        succeed(key("a"), 2);
        key("e");
        assertThat(keys()).as("a key that closed can go again").containsOnly("held", "d", "e");
    }

    @Test
    void aKeyAbandonedHalfWayThroughProbingCanGo() {
        registry = registry(1);
        succeed(halfOpen(key("a")), 1);
        assertThat(key("b")).isSameAs(key(null));
        clock.seconds(30);
        key("b");
        assertThat(keys()).containsOnly("b");
    }

    @Test
    void forcingANameForcesItsKeysPresentFutureAndDropped() {
        CircuitBreaker dropped = key("dropped");
        List.of("a", "b", "c").forEach(this::key);
        List<Permit> early = acquire(key("a"), 5);
        registry.get("shop").forceOpen();
        early.forEach(permit -> permit.failure(new IOException()));
        clock.seconds(3600);
        assertThat(List.of(dropped, key("a"), key("b"), key("new"), registry.get("shop")))
                .allMatch(it -> it.tryAcquire() == null && it.getState() == OPEN);

        registry.resetAll();
        assertThat(key("newer")).isNotSameAs(key(null));
        assertThat(List.of(dropped, key("a"), key("newer"))).allMatch(CircuitBreaker::canExecute);

        registry = registry(3);
        registry.get("shop").forceOpen();
        assertThat(key("future").snapshot().forced()).isTrue();
    }

    @Test
    void aLongKeyIsShortenedButStaysItself() {
        String stem = "x".repeat(100_000);
        assertThat(key(stem + "a")).isSameAs(key(stem + "a")).isNotSameAs(key(stem + "b"));
        assertThat(keys()).allMatch(key -> key.length() < 250);
    }

    @Test
    @Tag("slow")
    void racingKeysKeepTheCap() throws Exception {
        registry = registry(50);
        together(4, () -> {
            IntStream.range(0, 5000).forEach(i -> succeed(key("k" + i % 200), 1));
            return null;
        });
        assertThat(keys()).hasSize(50);
        assertThat(key(null).snapshot().successes()).isEqualTo(20_000);
    }

    @Test
    void aKeyHeldByHandIsKept() {
        registry = registry(1);
        key("held").forceOpen();
        clock.seconds(3600);
        assertThat(key("new")).isSameAs(key(null));
        assertThat(keys()).containsExactly("held");
    }

    @Test
    void aKeyThatClosesAgainGoesInItsTurn() {
        CircuitBreaker broken = open(key("broken"));
        Stream.of("a", "b", "c").forEach(this::key);
        broken.forceClose();
        key("d");
        assertThat(keys()).containsExactlyInAnyOrder("b", "c", "d");
    }

    @Test
    void aKeyOf200CharactersIsKeptWhole() {
        key("k".repeat(200));
        assertThat(keys()).containsExactly("k".repeat(200));
    }

    @Test
    void forgottenKeysMakeRoomForKeysInUse() {
        Stream.of("a", "b", "c").forEach(name -> open(key(name)));
        clock.advance(Duration.ofDays(30));
        for (int i = 0; i < 1000; i++) {
            key("new" + i % 2).execute(throwing(new IllegalStateException()), e -> "fallback");
        }
        assertThat(key(null).snapshot().rejected()).isEqualTo(990);
        assertThat(keys()).contains("new0", "new1");
    }

    @Test
    void droppingKeysWithFailuresWarnsOnceAMinuteAndEveryDropIsCounted() {
        try (var log = new CapturedLog()) {
            IntStream.range(0, 10).forEach(i -> succeed(key("good" + i), 1));
            assertThat(log.lines).isEmpty();
            IntStream.range(0, 100).forEach(i -> fail(key("bad" + i), 1));
            clock.seconds(59);
            fail(key("early"), 1);
            assertThat(log.lines)
                    .singleElement()
                    .asString()
                    .startsWith("WARNING")
                    .contains("'shop'", "max-keys (3)", "had failures");
            clock.seconds(1);
            fail(key("due"), 1);
            assertThat(log.lines).hasSize(2);
        }
        assertThat(Gate.of(key(null)).service().keys().evicted()).isEqualTo(109);
    }

    @Test
    void havingNoRoomWarnsAndDropsNothing() {
        Stream.of("a", "b", "c").forEach(name -> open(key(name)));
        try (var log = new CapturedLog()) {
            Stream.of("d", "e").forEach(name -> succeed(key(name), 1));
            assertThat(log.lines)
                    .singleElement()
                    .asString()
                    .startsWith("WARNING")
                    .contains("share the name's own breaker");
        }
        assertThat(Gate.of(key(null)).service().keys().evicted()).isZero();
    }

    @Test
    void afterAHoldKeyedCallsCloseTheName() {
        succeed(key("a"), 10);
        key(null).holdOpen(Duration.ofSeconds(3), "deploy");
        clock.seconds(3);
        succeed(key("a"), 10);
        assertThat(List.of(key(null).getState(), key("a").getState())).containsOnly(CLOSED);
    }

    @Test
    void slowKeyedCallsDoNotCloseTheName() {
        key(null)
                .reconfigure(config().successThreshold(1)
                        .slowCallThreshold(Duration.ofSeconds(1))
                        .build());
        key(null).holdOpen(Duration.ofSeconds(3), "deploy");
        clock.seconds(3);
        key("a").run(() -> clock.seconds(2));
        assertThat(key(null).getState()).isEqualTo(CircuitState.HALF_OPEN);
    }

    @Test
    void keysDoNotStandInOnceTheNamesOwnProbeHasFailedUnseen() {
        key(null)
                .reconfigure(config().successThreshold(1)
                        .slowCallThreshold(Duration.ofSeconds(1))
                        .build());
        key(null).holdOpen(Duration.ofSeconds(3), "deploy");
        clock.seconds(3);
        acquire(key(null), 1);
        clock.seconds(60);
        succeed(key("a"), 1);
        assertThat(key(null).getState()).isEqualTo(CircuitState.HALF_OPEN);
    }

    @Test
    void aSuccessThatSpansNewSettingsCountsUnderThem() {
        succeed(key("a"), 1);
        key("a").run(() -> key(null)
                .reconfigure(config().failureRateThreshold(50).minimumCalls(2).build()));
        fail(key("a"), 1);
        assertThat(key("a").getState()).isEqualTo(OPEN);
    }

    @Test
    void noCallOrReadAnnouncesForAllKeys() {
        registry = registry(1000);
        IntStream.range(0, 1000).forEach(i -> succeed(key("k" + i), 1));
        key(null).forceOpen();
        assertThat(changes).hasSize(1);
        assertThat(key("k0").tryAcquire()).isNull();
        assertThat(changes).hasSize(2);
        assertThat(Gate.of(registry.get("shop")).service().keys().byState().get(OPEN))
                .isEqualTo(1000);
        assertThat(changes).hasSizeBetween(3, 10);
        registry.getKeys("shop").values().forEach(CircuitBreaker::getState);
        assertThat(changes).extracting(StateChange::key).hasSize(1001).doesNotHaveDuplicates();
    }

    @Test
    void aBacklogIsAnnouncedAFewAtATimeAndInOrder() {
        registry = new CircuitBreakerRegistry(factory(config())
                .listener(change -> {
                    // Changes made during a delivery queue up behind it, as those of other threads do.
                    for (int i = 0; changes.size() == 1 && i < 20; i++) {
                        key("a").forceClose();
                        key("a").forceOpen();
                    }
                })
                .build());
        key("a").forceOpen();
        assertThat(changes).hasSizeLessThan(10);
        IntStream.range(0, 10).forEach(i -> key("a").getState());
        assertThat(announced())
                .isEqualTo(IntStream.range(0, 41)
                        .mapToObj(i -> i % 2 == 0 ? OPEN : CLOSED)
                        .toList());
    }

    @Test
    void aListenerThatFallsBehindOnAKeyLosesAllButAHundredAnnouncements() {
        registry = new CircuitBreakerRegistry(factory(config())
                .listener(change ->
                        IntStream.range(0, change.to() == OPEN ? 103 : 0).forEach(i -> key("a").forceClose()))
                .build());
        try (var log = new CapturedLog()) {
            key("a").forceOpen();
            assertThat(log.lines)
                    .filteredOn(line -> line.contains("dropped"))
                    .singleElement()
                    .asString()
                    .contains("WARNING", "key 'a' dropped 3 announcements");
        }
    }
}
