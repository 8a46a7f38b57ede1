package dev.circuitbreaker.spring.aop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.spring.CircuitProtected;
import dev.circuitbreaker.spring.testing.Contexts;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.reflect.InvocationHandler;
import java.util.List;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;

class PlacementTest extends Contexts {
    @Retention(RetentionPolicy.RUNTIME)
    @CircuitProtected("${composed.name:composed}")
    @interface Composed {}

    @CircuitProtected
    interface Store<T> {
        T load(T key);
    }

    static class Catalogue implements Store<String> {
        @Override
        public String load(String key) {
            return key;
        }

        public void local() {}

        @Composed
        public void composed() {}
    }

    static class Parent {
        public String inherited() {
            return "real";
        }
    }

    @CircuitProtected(name = "first", fallbackMethod = "spare")
    static class First extends Parent {
        @CircuitProtected
        public void own() {}

        public String spare() {
            return "spare";
        }

        @Override
        public String toString() {
            return "first";
        }
    }

    @CircuitProtected("second")
    static class Second extends Parent {}

    @Test
    void theNearestAnnotationWins() {
        runner.withBean(Catalogue.class)
                .withBean(First.class)
                .withBean(Second.class)
                .withPropertyValues("composed.name=named")
                .run(context -> {
                    assertThat(registry(context).getStates())
                            .containsOnlyKeys("Store", "named", "first", "First", "second");
                    Catalogue catalogue = context.getBean(Catalogue.class);
                    Store<String> store = catalogue;
                    store.load("a");
                    catalogue.load("b");
                    catalogue.local();
                    catalogue.composed();
                    First first = context.getBean(First.class);
                    assertThat(List.of(first.inherited(), first.spare(), first.toString()))
                            .containsExactly("real", "spare", "first");
                    first.own();
                    context.getBean(Second.class).inherited();

                    assertThat(registry(context).getAll())
                            .extracting(it -> it.getName() + " " + it.snapshot().successes())
                            .containsExactly("First 1", "Store 2", "first 1", "named 1", "second 1");
                });
    }

    public interface Remote {
        @CircuitProtected(name = "remote", fallbackMethod = "spare")
        List<String> fetch();

        default List<String> spare() {
            return List.of("spare");
        }
    }

    @Test
    void aBeanThatIsItselfAProxyIsProtected() {
        MethodInterceptor remote = call -> call.getMethod().isDefault()
                ? InvocationHandler.invokeDefault(((ProxyMethodInvocation) call).getProxy(), call.getMethod())
                : List.of("real");
        runner.withBean(Remote.class, () -> ProxyFactory.getProxy(Remote.class, remote))
                .run(context -> {
                    assertThat(context.getBean(Remote.class).fetch()).containsExactly("real");
                    breaker(context, "remote").forceOpen();
                    assertThat(context.getBean(Remote.class).fetch()).containsExactly("spare");
                });
    }

    static class Prices {
        @Cacheable("prices")
        @CircuitProtected(name = "prices", fallbackMethod = "guess")
        public String price() {
            return "real";
        }

        String guess() {
            return "guess";
        }
    }

    @EnableCaching
    static class Caching {}

    @ParameterizedTest
    @CsvSource({"unrelated=1,real", "circuit-breaker.order=INSIDE_RETRY,real", "circuit-breaker.order=2147483647,guess"
    })
    void aFallbacksValueIsNotCachedUnlessTheOrderIsMoved(String property, String afterwards) {
        runner.withUserConfiguration(Caching.class)
                .withBean(ConcurrentMapCacheManager.class)
                .withBean(Prices.class)
                .withPropertyValues(property)
                .run(context -> {
                    breaker(context, "prices").forceOpen();
                    assertThat(context.getBean(Prices.class).price()).isEqualTo("guess");
                    breaker(context, "prices").forceClose();
                    assertThat(context.getBean(Prices.class).price()).isEqualTo(afterwards);
                });
    }

    @ParameterizedTest
    @CsvSource({"spring.aop.auto=false,1", "circuit-breaker.enabled=on,1", "circuit-breaker.enabled=false,0"})
    void onlyItsOwnSwitchTurnsItOff(String property, long counted) {
        runner.withBean(Second.class).withPropertyValues(property).run(context -> {
            context.getBean(Second.class).inherited();
            assertThat(registry(context).get("second").snapshot().successes()).isEqualTo(counted);
        });
    }
}
