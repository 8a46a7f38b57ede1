package dev.circuitbreaker.spring.fleet;

import static dev.circuitbreaker.spring.fleet.Node.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.spring.actuate.Fleet;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** An instance that stops reporting without a goodbye. */
class SilentInstancesTest extends Fleets {
    static void awaitSilent(Node node, String... names) {
        await().untilAsserted(() -> {
            Fleet.Status status = node.status();
            assertThat(status.connected()).isTrue();
            assertThat(status.silent()).map(Fleet.Silent::instance).containsExactly(names);
        });
    }

    private void lastHeard(String id, Duration ago) {
        redis.cli("ZADD", PREFIX + "seen", "" + (System.currentTimeMillis() - ago.toMillis()), id);
    }

    @Test
    void itIsNamedForTenMinutesOrUntilItRestartsAndAGoodbyeIsNoSilence() {
        redis.start();
        Node watcher = named("a");
        Node leaving = named("c");
        leaving.breaker("pay");
        watcher.awaitCounts("pay", 1, 0);
        leaving.close();
        lastHeard("b/0a", Duration.ofMinutes(9));
        lastHeard("long-gone/0b", Duration.ofMinutes(11));
        awaitSilent(watcher, "b");
        assertThat(watcher.status().silent().get(0).seconds()).isBetween(540L, 600L);
        await().untilAsserted(() ->
                assertThat(redis.cli("ZRANGE", PREFIX + "seen", "0", "-1")).doesNotContain("c/", "long-gone"));

        named("b");
        awaitSilent(watcher);
    }

    @Test
    void anInstanceOfTheLastReleaseIsMissedTooAndWelcomedBack() {
        redis.start();
        Node watcher = named("a");
        OldInstance old = keep(new OldInstance(redis));
        old.poll(CircuitState.CLOSED);
        await().until(() ->
                redis.cli("ZSCORE", PREFIX + "alive", OldInstance.ID).isEmpty());
        awaitSilent(watcher, "old");
        old.poll(CircuitState.CLOSED);
        awaitSilent(watcher);
    }

    @Test
    void onlyAHundredAreListed() {
        redis.start();
        Node watcher = named("a");
        redis.cli(
                "EVAL",
                "for i = 1, 150 do redis.call('ZADD', KEYS[1], ARGV[1], i .. '/0a') end",
                "1",
                PREFIX + "seen",
                "" + (System.currentTimeMillis() - 60_000));
        await().untilAsserted(() -> assertThat(watcher.status().silentCount()).isEqualTo(150));
        assertThat(watcher.status().silent()).hasSize(100);
    }
}
