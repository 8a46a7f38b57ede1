package dev.circuitbreaker.core;

import static dev.circuitbreaker.core.CircuitState.CLOSED;
import static dev.circuitbreaker.core.CircuitState.OPEN;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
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
                    .containsExactly("FINE Circuit breaker 'shop' key 'a <b>' CLOSED -> OPEN: 5 failures in a row");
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
}
