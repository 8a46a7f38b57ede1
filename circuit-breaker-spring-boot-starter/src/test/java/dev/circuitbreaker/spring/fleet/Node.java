package dev.circuitbreaker.spring.fleet;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.Command;
import dev.circuitbreaker.core.Ticker;
import dev.circuitbreaker.spring.actuate.Fleet;
import dev.circuitbreaker.spring.autoconfigure.CircuitProtectionAutoConfiguration;
import dev.circuitbreaker.spring.testing.FakeTicker;
import dev.circuitbreaker.testsupport.Redis;
import java.time.Duration;
import java.util.Map;
import java.util.stream.Stream;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** One instance of a fleet, with no web server. */
final class Node implements AutoCloseable {
    static final PollPeriod QUICK = new PollPeriod(Duration.ofMillis(50));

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
        return new LettuceConnectionFactory("127.0.0.1", redis.port);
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

    void awaitConnected(boolean connected) {
        await().atMost(Duration.ofSeconds(30))
                .until(() -> fleet().view(null).status().connected() == connected);
    }

    @Override
    public void close() {
        context.close();
    }
}
