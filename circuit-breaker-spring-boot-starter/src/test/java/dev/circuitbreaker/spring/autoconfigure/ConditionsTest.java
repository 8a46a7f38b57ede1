package dev.circuitbreaker.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitBreakerFactory;
import dev.circuitbreaker.core.CircuitBreakerListener;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.StateChange;
import dev.circuitbreaker.spring.actuate.BreakersEndpoint;
import dev.circuitbreaker.spring.http.RefusalAdvice;
import dev.circuitbreaker.spring.metrics.BreakerMeters;
import dev.circuitbreaker.spring.testing.App;
import dev.circuitbreaker.spring.testing.Contexts;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.WebApplicationContextRunner;

class ConditionsTest extends Contexts {
    @Test
    void theUsersFactoryOrRegistryWins() {
        CircuitBreakerFactory factory = CircuitBreakerFactory.builder()
                .defaults(CircuitBreakerConfig.lenient())
                .build();
        runner.withBean(CircuitBreakerFactory.class, () -> factory).run(context -> {
            assertThat(context).getBean(CircuitBreakerFactory.class).isSameAs(factory);
            assertThat(registry(context).get("a").getConfig()).isEqualTo(CircuitBreakerConfig.lenient());
        });
        CircuitBreakerRegistry registry = new CircuitBreakerRegistry(factory);
        runner.withBean(CircuitBreakerRegistry.class, () -> registry)
                .run(context -> assertThat(registry(context)).isSameAs(registry));
    }

    static class Listener implements CircuitBreakerListener {
        final List<Object> heard = new ArrayList<>();
        private final CircuitBreakerRegistry registry;

        Listener(CircuitBreakerRegistry registry) {
            this.registry = registry;
        }

        @Override
        public void onStateChange(StateChange change) {
            heard.add(registry.get(change.name()).getState());
        }
    }

    @Test
    void aListenerBeanMayDependOnTheRegistry() {
        runner.withBean(Listener.class).run(context -> {
            registry(context).get("a").forceOpen();
            assertThat(context.getBean(Listener.class).heard).containsExactly(CircuitState.OPEN);
        });
    }

    @Test
    void theEndpointNeedsActuatorAndExposure() {
        runner.run(context -> assertThat(context).doesNotHaveBean(BreakersEndpoint.class));
        runner.withPropertyValues(App.EXPOSED)
                .run(context -> assertThat(context).hasSingleBean(BreakersEndpoint.class));
        runner.withPropertyValues(App.EXPOSED)
                .withClassLoader(new FilteredClassLoader("org.springframework.boot.actuate"))
                .run(context -> assertThat(context).doesNotHaveBean(BreakersEndpoint.class));
    }

    @Test
    void metersNeedMicrometer() {
        runner.run(context -> assertThat(context).hasSingleBean(BreakerMeters.class));
        runner.withClassLoader(new FilteredClassLoader("io.micrometer"))
                .run(context -> assertThat(context).doesNotHaveBean(BreakerMeters.class));
    }

    @Test
    void the503NeedsAWebApplication() {
        runner.run(context -> assertThat(context).doesNotHaveBean(RefusalAdvice.class));
        new WebApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(CircuitProtectionAutoConfiguration.class))
                .run(context -> assertThat(context).hasSingleBean(RefusalAdvice.class));
    }
}
