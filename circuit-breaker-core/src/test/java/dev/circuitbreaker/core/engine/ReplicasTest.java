package dev.circuitbreaker.core.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.testing.Fixture;
import java.net.ConnectException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A round robin at 100 calls a second. */
class ReplicasTest extends Fixture {
    private static final List<String> THREE = List.of("a", "b", "c");

    private final CircuitBreaker breaker = breaker(config());
    private final Replicas replicas = Gate.of(breaker).service().replicas();
    private int turn;

    /** Returns how many calls fail. */
    private int send(int calls, List<String> all, String dead) {
        int failed = 0;
        for (int i = 0; i < calls; i++) {
            clock.millis(10);
            List<String> choice = replicas.narrow(all, address -> address, null);
            String chosen = choice.get(turn++ % choice.size());
            replicas.started(chosen, null);
            replicas.ended(
                    chosen,
                    chosen.equals(dead) ? new Ending.Threw(new ConnectException()) : Ending.Known.SUCCEEDED,
                    1_000_000);
            failed += chosen.equals(dead) ? 1 : 0;
        }
        return failed;
    }

    @Test
    void oneThatFailsBeforeAnyOtherHasAnsweredStaysOut() {
        replicas.narrow(THREE, address -> address, null);
        for (int i = 0; i < 3; i++) {
            replicas.ended("a", new Ending.Threw(new ConnectException()), 1_000_000);
        }
        assertThat(send(1000, THREE, "a")).isLessThan(6);
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 3})
    void restartsBackToBackCostFewCalls(int count) {
        List<String> all = THREE.subList(0, count);
        send(100, all, "");
        assertThat(all.stream().mapToInt(dead -> send(2000, all, dead)).sum()).isLessThan(count * 2000 / 50);
    }

    @Test
    void eachZonesListIsJudged() {
        int failed = 0;
        for (int i = 0; i < 1000; i++) {
            for (String zone : THREE) {
                failed += send(1, List.of(zone + 1, zone + 2), "a1");
            }
        }
        assertThat(failed).isLessThan(20);
    }

    @Test
    void aHoldOutlastsAnAbsence() {
        send(10, THREE, "");
        keyed(breaker, "a").forceOpen();
        send(3000, List.of("b", "c"), "");
        assertThat(send(100, THREE, "a")).isZero();
    }
}
