package dev.circuitbreaker.spring.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.Command;
import dev.circuitbreaker.core.Ticker;
import dev.circuitbreaker.spring.actuate.Fleet;
import dev.circuitbreaker.spring.autoconfigure.CircuitProtectionAutoConfiguration;
import dev.circuitbreaker.spring.testing.FakeTicker;
import dev.circuitbreaker.testsupport.Redis;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.Delay;
import java.time.Duration;
import java.util.Map;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** One instance of a fleet, with no web server. */
final class Node implements AutoCloseable {
    static final PollPeriod QUICK = new PollPeriod(Duration.ofMillis(50));
    /** Lettuce never reconnects in time, so the fleet has to. */
    private static final ClientResources RESOURCES = ClientResources.builder()
            .reconnectDelay(Delay.constant(Duration.ofHours(1)))
            .build();

    final FakeTicker clock = new FakeTicker();
    final AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();

    Node(Redis redis, String fleet, Class<?>... beans) {
        this(connections(redis), QUICK, Map.of(FleetName.KEY, fleet), beans);
    }

    Node(LettuceConnectionFactory connections, PollPeriod period, Map<String, String> properties, Class<?>... beans) {
        TestPropertyValues.of(Map.of(FleetName.KEY, "shop")).and(properties).applyTo(context);
        context.registerBean(PollPeriod.class, () -> period);
        context.registerBean(Ticker.class, () -> clock);
        Stream.of(beans).forEach(context::register);
        context.registerBean(LettuceConnectionFactory.class, () -> connections);
        context.register(AopAutoConfiguration.class, CircuitProtectionAutoConfiguration.class);
        context.refresh();
    }

    static LettuceConnectionFactory connections(Redis redis) {
        return new LettuceConnectionFactory(
                new RedisStandaloneConfiguration("127.0.0.1", redis.port), client().build());
    }

    static LettuceClientConfiguration.LettuceClientConfigurationBuilder client() {
        return LettuceClientConfiguration.builder().clientResources(RESOURCES).shutdownQuietPeriod(Duration.ZERO);
    }

    /** Looks often, and allows for a busy machine. */
    static ConditionFactory await() {
        return Awaitility.await().pollInterval(Duration.ofMillis(10)).atMost(Duration.ofSeconds(60));
    }

    Fleet.Status status() {
        return fleet().view(null).status();
    }

    Fleet fleet() {
        return context.getBean(Fleet.class);
    }

    CircuitBreaker breaker(String name) {
        return context.getBean(CircuitBreakerRegistry.class).get(name);
    }

    /** Returns the warning, or null. */
    String send(String name, CircuitState state, Duration duration) {
        return fleet().send(breaker(name), new Command(state, duration, "why \"é\"\n", "ada"));
    }

    void awaitState(String name, CircuitState state) {
        await().untilAsserted(() -> assertThat(breaker(name).getState()).isEqualTo(state));
    }

    void awaitCounts(String name, int closed, int open) {
        await().untilAsserted(() -> assertThat(fleet().view(null).counts().get(name))
                .isEqualTo(Map.of("CLOSED", closed, "OPEN", open, "HALF_OPEN", 0)));
    }

    void awaitConnected(boolean connected) {
        await().until(() -> status().connected() == connected);
    }

    @Override
    public void close() {
        context.close();
    }
}
