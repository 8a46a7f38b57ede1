package dev.circuitbreaker.spring.fleet;

import static dev.circuitbreaker.core.CircuitState.CLOSED;
import static dev.circuitbreaker.core.CircuitState.HALF_OPEN;
import static dev.circuitbreaker.core.CircuitState.OPEN;
import static dev.circuitbreaker.spring.fleet.Node.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.Command;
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
                        new Fleet.Instance("batch", "OPEN", false, null, null),
                        new Fleet.Instance("web/1", "CLOSED", true, null, null),
                        new Fleet.Instance("web/1", "CLOSED", false, null, null)));
        first.awaitCounts("pay", 2, 1);
        await().untilAsserted(() ->
                assertThat(first.fleet().view(null).holds()).isEqualTo(Map.of("pay", Map.of("CLOSED", 1, "OPEN", 0))));
        assertThat(first.status()).isEqualTo(new Fleet.Status("shop", "web/1", true, true, null));
    }

    @Test
    void aLocalHoldIsNotTakenForTheFleets() {
        redis.start();
        Node node = join();
        Fleet fleet = node.fleet();
        CircuitBreaker pay = node.breaker("pay");
        Command command = new Command(OPEN, null, "recall", "ada");
        fleet.applyHere(pay, command);
        assertThat(fleet.hasGiven(pay)).isFalse();
        fleet.send(pay, command);
        await().until(() -> fleet.hasGiven(pay));
        fleet.applyHere(pay, command);
        assertThat(fleet.hasGiven(pay)).isFalse();

        fleet.send(pay, new Command(OPEN, HOUR, null, null));
        await().until(() -> fleet.hasGiven(pay));
        pay.forceOpen();
        assertThat(fleet.hasGiven(pay)).isFalse();

        redis.close();
        assertThat(fleet.send(pay, command)).isNotNull();
        assertThat(fleet.hasGiven(pay)).isFalse();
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
        await().until(() -> node.fleet().hasGiven(pay) && node.fleet().hasGiven(node.breaker("bank")));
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
        node.clock.advance(MINUTE.minusMillis(50));
        await().until(() -> node.fleet().hasGiven(pay));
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
        // The second of these cannot come back before every breaker has been looked at again.
        for (String witness : List.of("first", "second")) {
            node.send(witness, OPEN, null);
            node.fleet().applyHere(node.breaker(witness), new Command(CLOSED, Duration.ofMillis(1), null, null));
            node.awaitState(witness, OPEN);
        }
        assertThat(List.of("released here", "released", "ended"))
                .allMatch(name -> node.breaker(name).getState() == CLOSED);
    }
}
