package dev.circuitbreaker.spring.fleet;

import static dev.circuitbreaker.core.CircuitState.CLOSED;
import static dev.circuitbreaker.core.CircuitState.OPEN;
import static dev.circuitbreaker.spring.fleet.Node.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.CircuitBreakerListener;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.Command;
import dev.circuitbreaker.core.StateChange;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

@ExtendWith(OutputCaptureExtension.class)
class FleetFaultsTest extends Fleets {
    private static long lines(CapturedOutput log, String words) {
        return log.getAll().lines().filter(line -> line.contains(words)).count();
    }

    @Test
    void killedAndRestartedEmptyItLosesNoHoldAndRevivesNoCommand(CapturedOutput log) {
        redis.start();
        Node first = join();
        Node absent = join();
        first.send("held", OPEN, HOUR);
        first.send("released", OPEN, null);
        settle(first, absent);
        absent.context.getBean(Member.class).stop();
        first.send("released", CLOSED, null);

        redis.close();
        await().until(() -> lines(log, "can no longer use Redis") == 1);
        assertThat(first.send("local", OPEN, null)).contains("this instance only");
        assertThat(first.breaker("local").getState()).isEqualTo(OPEN);
        redis.start();
        absent.context.getBean(Member.class).start();
        first.awaitConnected(true);

        absent.awaitState("released", CLOSED);
        Node late = join();
        assertThat(List.of(first, absent, late)).allSatisfy(node -> {
            assertThat(node.breaker("held").getState()).isEqualTo(OPEN);
            assertThat(node.breaker("released").getState()).isEqualTo(CLOSED);
        });
        assertThat(first.breaker("released").snapshot().history()).hasSize(2);
        assertThat(late.breaker("local").getState()).isEqualTo(CLOSED);
        assertThat(lines(log, "can no longer use Redis")).isEqualTo(1);
        assertThat(lines(log, "has Redis again")).isEqualTo(1);
    }

    @Test
    void aWriteThatIsLostBeforeTheNextPollIsWrittenBack() {
        redis.start();
        Node sender = keep(new Node(Node.connections(redis), new PollPeriod(HOUR), Map.of()));
        pollUntilStored(sender, PREFIX + "instances");
        assertThat(sender.send("pay", OPEN, null)).isNull();

        // Each loss, of the command and then of its copy, leaves Redis just as the last poll found it.
        for (int loss = 0; loss < 2; loss++) {
            redis.cli("DEL", COMMANDS);
            pollUntilStored(sender, COMMANDS);
        }
        assertThat(join().breaker("pay").getState()).isEqualTo(OPEN);
    }

    /** A view makes an instance poll if it has a new breaker to report. */
    private void pollUntilStored(Node node, String key) {
        await().until(() -> {
            node.breaker(UUID.randomUUID().toString());
            node.status();
            return redis.cli("EXISTS", key).equals("1");
        });
    }

    @Test
    void frozenItKeepsACommandLocalEvenAfterTheThaw() {
        redis.start();
        Node first = join();
        Node second = join();
        settle(first, second);
        redis.signal("STOP");
        assertThat(first.send("pay", OPEN, null)).contains("no answer");
        assertThat(first.fleet().view(null).status().connected()).isFalse();
        assertThat(second.breaker("pay").execute(() -> "served")).isEqualTo("served");
        redis.signal("CONT");

        first.awaitConnected(true);
        settle(first, second);
        assertThat(first.breaker("pay").getState()).isEqualTo(OPEN);
        assertThat(second.breaker("pay").getState()).isEqualTo(CLOSED);
        second.send("pay", CLOSED, null);
        first.awaitState("pay", CLOSED);
        redis.signal("STOP"); // Shutdown has to get past this too.
    }

    @Test
    void absentAtStartUpItJoinsLaterAndSurvivesDroppedConnections(CapturedOutput log) {
        Node first = join();
        assertThat(first.send("pay", OPEN, null)).isNotNull();
        redis.start();
        first.awaitConnected(true);
        await().until(() -> first.status().holdsRead());
        assertThat(lines(log, "cannot use Redis")).isEqualTo(1);

        Node second = join();
        redis.cli("CLIENT", "KILL", "TYPE", "normal");
        await().until(() -> second.send("pay", CLOSED, null) == null);
        first.awaitState("pay", CLOSED);
    }

    @Test
    void catchingUpHonoursALaterLocalCommandAndAHoldThatHasEnded() {
        redis.start();
        Node first = join();
        Node away = join();
        first.send("ended", OPEN, null);
        settle(first, away);
        away.context.getBean(Member.class).stop();
        first.send("ended", CLOSED, Duration.ofMillis(1));
        first.send("pay", OPEN, null);
        settle(first, join());
        away.fleet().applyHere(away.breaker("pay"), new Command(CLOSED, null, null, null));

        away.context.getBean(Member.class).start();
        away.clock.advance(Duration.ofMillis(1));
        assertThat(away.breaker("pay").getState()).isEqualTo(CLOSED);
        assertThat(away.breaker("ended").snapshot().forced()).isFalse();
    }

    /** Never returns while the test runs. */
    static class Stuck implements CircuitBreakerListener, AutoCloseable {
        private final CompletableFuture<Void> released = new CompletableFuture<>();

        @Override
        public void onStateChange(StateChange change) {
            released.join();
        }

        @Override
        public void close() {
            released.complete(null);
        }
    }

    @Test
    void aBlockedListenerHoldsUpNoCommand() {
        redis.start();
        Node sender = join();
        Node stuck = join(Stuck.class);
        for (String name : List.of("shop", "bank")) {
            sender.send(name, CircuitState.OPEN, null);
            stuck.awaitState(name, CircuitState.OPEN);
        }
        sender.send("shop", CircuitState.CLOSED, null);
        stuck.awaitState("shop", CircuitState.CLOSED);
        assertThat(stuck.send("bank", CircuitState.CLOSED, null)).isNull();
        assertThat(stuck.breaker("bank").getState()).isEqualTo(CircuitState.CLOSED);
    }
}
