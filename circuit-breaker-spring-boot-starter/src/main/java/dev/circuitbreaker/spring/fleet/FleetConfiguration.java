package dev.circuitbreaker.spring.fleet;

import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.spring.setup.InstanceName;
import dev.circuitbreaker.spring.setup.SetupException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.ImportRuntimeHints;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** Internal. The beans of a fleet. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(name = FleetName.REDIS)
@ImportRuntimeHints(FleetConfiguration.Hints.class)
public class FleetConfiguration {
    FleetConfiguration() {}

    @Bean
    Member circuitProtectedFleet(
            FleetName name,
            InstanceName instance,
            StartWait startWait,
            ObjectProvider<PollPeriod> period,
            ObjectProvider<RedisConnectionFactory> redis,
            CircuitBreakerRegistry registry) {
        RedisConnectionFactory connections = redis.getIfUnique();
        if (connections == null) {
            throw new SetupException(
                    FleetName.KEY + " is set, but there is no single RedisConnectionFactory bean.",
                    "Add spring-boot-starter-data-redis or, if there are several, mark one @Primary.");
        }
        return new Member(
                name, instance, startWait, period.getIfAvailable(() -> PollPeriod.USUAL), connections, registry);
    }

    /** Beans may call one another while the application starts, so the first new breaker waits for the holds too. */
    @Bean
    static BeanPostProcessor circuitProtectedEarlyJoin(ObjectProvider<Member> member) {
        return new BeanPostProcessor() {
            @Override
            public Object postProcessAfterInitialization(Object bean, String name) {
                if (bean instanceof CircuitBreakerRegistry registry) {
                    AtomicBoolean due = new AtomicBoolean();
                    registry.watch(breaker -> {
                        if (due.getAndSet(false)) {
                            member.getObject().join();
                        }
                    });
                    // Only now: the member needs this registry, which is still being made.
                    due.set(true);
                }
                return bean;
            }
        };
    }

    static final class Hints implements RuntimeHintsRegistrar {
        @Override
        public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
            hints.resources().registerResource(Store.SOURCE);
        }
    }
}
