package dev.circuitbreaker.spring.fleet;

import static dev.circuitbreaker.core.CircuitState.CLOSED;
import static dev.circuitbreaker.core.CircuitState.HALF_OPEN;
import static dev.circuitbreaker.core.CircuitState.OPEN;
import static dev.circuitbreaker.spring.fleet.Node.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.Command;
import dev.circuitbreaker.core.engine.Gate;
import dev.circuitbreaker.spring.actuate.Fleet;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Local holds beside the fleet's, and how each is reported. */
class FleetHoldsTest extends Fleets {
    private static final Duration MINUTE = Duration.ofMinutes(1);

    @Test
    void theViewCountsHoldsAndKeepsInstancesOfOneNameApart() {
        redis.start();
        Node first = named("web/1");
        Node twin = named("web/1");
        Node third = named("batch");
        first.breaker("pay");
        twin.fleet().applyHere(twin.breaker("pay"), new Command(CLOSED, HOUR, null, null));
        while (third.breaker("pay").canExecute()) {
            third.breaker("pay").tryAcquire().failure(new IllegalStateException());
        }

        await().untilAsserted(() -> assertThat(first.fleet().view("pay").instances())
                .containsExactly(
                        new Fleet.Instance("batch", "OPEN", false, null, null, null),
                        new Fleet.Instance("web/1", "CLOSED", true, null, null, null),
                        new Fleet.Instance("web/1", "CLOSED", false, null, null, null)));
        first.awaitCounts("pay", 2, 1);
        await().untilAsserted(() ->
                assertThat(first.fleet().view(null).holds()).isEqualTo(Map.of("pay", Map.of("CLOSED", 1, "OPEN", 0))));
        assertThat(first.status()).isEqualTo(new Fleet.Status("shop", "web/1", true, true, null, 0, List.of()));
    }

    @Test
    void aLocalHoldIsNotTakenForTheFleets() {
        redis.start();
        Node node = join();
        Fleet fleet = node.fleet();
        CircuitBreaker pay = node.breaker("pay");
        Command command = new Command(OPEN, null, "recall", "ada");
        fleet.applyHere(pay, command);
        assertThat(isFleets(pay)).isFalse();
        fleet.send(pay, command);
        await().until(() -> isFleets(pay));
        fleet.applyHere(pay, command);
        assertThat(isFleets(pay)).isFalse();

        fleet.send(pay, new Command(OPEN, HOUR, null, null));
        await().until(() -> isFleets(pay));
        pay.forceOpen();
        assertThat(isFleets(pay)).isFalse();

        redis.close();
        assertThat(fleet.send(pay, command)).isNotNull();
        assertThat(isFleets(pay)).isFalse();
    }

    @Test
    void theFleetsHoldAppliesAgainWhenALocalOneEndsEvenWithoutRedis() {
        redis.start();
        Node node = join();
        CircuitBreaker pay = node.breaker("pay");
        node.send("pay", OPEN, null);
        node.fleet().applyHere(pay, new Command(CLOSED, MINUTE, "one payment", null));
        node.send("bank", OPEN, HOUR);
        node.breaker("bank").holdOpen(MINUTE, "given in code");
        settle(node, join());
        assertThat(pay.getState()).isEqualTo(CLOSED);

        redis.close();
        node.clock.advance(MINUTE);
        await().until(() -> isFleets(pay) && isFleets(node.breaker("bank")));
        assertThat(pay.snapshot().reason()).startsWith("forced open by ada");
        assertThat(node.breaker("bank").snapshot().holdTimeLeft().orElseThrow())
                .isBetween(HOUR.minusMinutes(5), HOUR.minusMillis(1));
    }

    @Test
    void theFleetsHoldTakesOverBeforeACallCanPass() {
        redis.start();
        Node node = join();
        CircuitBreaker pay = node.breaker("pay");
        node.send("pay", OPEN, null);
        node.fleet().applyHere(pay, new Command(OPEN, MINUTE, null, null));
        node.clock.advance(MINUTE);
        assertThat(pay.canExecute()).isFalse();
        assertThat(isFleets(pay)).isTrue();
        node.clock.advance(HOUR);
        assertThat(pay.getState()).isEqualTo(OPEN);
        assertThat(pay.snapshot().transitionsTo(HALF_OPEN)).isZero();
    }

    @Test
    void nothingComesBackThatWasReleasedOrHasEnded() {
        redis.start();
        Node node = join();
        Command local = new Command(CLOSED, MINUTE, null, null);
        node.send("released here", OPEN, null);
        node.fleet().applyHere(node.breaker("released here"), new Command(CLOSED, null, null, null));
        node.send("released", OPEN, null);
        node.send("released", CLOSED, null);
        node.fleet().applyHere(node.breaker("released"), local);
        node.send("ended", OPEN, Duration.ofMillis(50));
        node.fleet().applyHere(node.breaker("ended"), local);
        settle(node, join());

        node.clock.advance(MINUTE);
        assertThat(List.of("released here", "released", "ended"))
                .allMatch(name -> node.breaker(name).getState() == CLOSED);
    }

    private static boolean isFleets(CircuitBreaker breaker) {
        return Gate.of(breaker).snapshot().heldByFleet();
    }
}
