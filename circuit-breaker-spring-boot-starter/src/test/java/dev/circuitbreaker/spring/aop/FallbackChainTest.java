package dev.circuitbreaker.spring.aop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.spring.CircuitProtected;
import dev.circuitbreaker.spring.testing.App;
import dev.circuitbreaker.spring.testing.Backend;
import dev.circuitbreaker.spring.testing.Contexts;
import feign.FeignException;
import java.io.IOException;
import java.lang.reflect.UndeclaredThrowableException;
import java.util.List;
import org.aspectj.lang.annotation.Aspect;
import org.aspectj.lang.annotation.Before;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.cloud.client.circuitbreaker.NoFallbackAvailableException;
import org.springframework.cloud.openfeign.EnableFeignClients;
import org.springframework.cloud.openfeign.FeignClient;
import org.springframework.context.annotation.Bean;
import org.springframework.web.bind.annotation.GetMapping;
import reactor.core.publisher.Mono;

@SuppressWarnings("unused")
class FallbackChainTest extends Contexts {
    static class Regions {
        @CircuitProtected(name = "east", fallbackMethod = "west")
        public String east(int id) {
            return "east";
        }

        @CircuitProtected(name = "west", fallbackMethod = "cached")
        public String west(int id) {
            return "west";
        }

        private String cached(int id) {
            return "cached " + id;
        }

        @CircuitProtected(name = "east", fallbackMethod = "westLater")
        public Mono<String> eastLater() {
            return Mono.just("east");
        }

        @CircuitProtected(name = "west", fallbackMethod = "cachedLater")
        public Mono<String> westLater(Throwable e) {
            return Mono.just("west");
        }

        private Mono<String> cachedLater() {
            return Mono.just("cached");
        }
    }

    @Test
    void anAnnotatedFallbackRunsProtected() {
        runner.withBean(Regions.class)
                .withPropertyValues("circuit-breaker.strict=true")
                .run(context -> {
                    Regions regions = context.getBean(Regions.class);
                    breaker(context, "east").forceOpen();
                    assertThat(List.of(regions.east(1), regions.eastLater().block()))
                            .containsOnly("west");
                    assertThat(counts(breaker(context, "west"))).containsExactly(2L, 0L, 0L);
                    breaker(context, "west").forceOpen();
                    assertThat(List.of(regions.east(1), regions.eastLater().block()))
                            .containsExactly("cached 1", "cached");
                });
    }

    static class Guarded {
        @CircuitProtected(name = "shop", fallbackMethod = "spare")
        public String call() {
            return "open";
        }

        /** It stands for an annotation whose aspect is in quite another package. */
        @JsonProperty("admin")
        public String spare() {
            return "secret";
        }
    }

    @Aspect
    static class Guard {
        @Before("@annotation(role)")
        void check(JsonProperty role) {
            throw new SecurityException(role.value());
        }
    }

    @Test
    void aFallbacksOwnGuardAppliesWhereverItsAspectIs() {
        runner.withBean(Guard.class).withBean(Guarded.class).run(context -> {
            assertThat(context.getBean(Guarded.class).call()).isEqualTo("open");
            breaker(context, "shop").forceOpen();

            assertThatThrownBy(context.getBean(Guarded.class)::call)
                    .isInstanceOf(SecurityException.class)
                    .hasMessage("admin");
        });
    }

    static class Circle {
        @CircuitProtected(name = "east", fallbackMethod = "west")
        public String east() {
            return "east";
        }

        @CircuitProtected(name = "west", fallbackMethod = "east")
        public String west() {
            return "west";
        }
    }

    @Test
    void aCircleIsAWarningAndRunsUnprotected() {
        assertStops(
                runner.withBean(Circle.class).withPropertyValues("circuit-breaker.strict=true"),
                "circle",
                "End the chain");
        runner.withBean(Circle.class).run(context -> {
            registry(context).getAll().forEach(it -> it.forceOpen());
            assertThat(context.getBean(Circle.class).east()).isEqualTo("west");
        });
    }

    interface Stock {
        @CircuitProtected(name = "stock", fallbackBean = "spare", fallbackMethod = "level")
        int level(String item);
    }

    static class RealStock implements Stock {
        @Override
        public int level(String item) {
            return 7;
        }
    }

    static class NoStock implements Stock {
        @Override
        public int level(String item) {
            return 0;
        }
    }

    static class Stocks {
        @Bean
        Stock real() {
            return new RealStock();
        }

        @Bean
        Stock spare() {
            return new NoStock();
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aFallbackBeanMayImplementTheAnnotatedInterface(boolean classProxy) {
        var strict =
                runner.withPropertyValues("circuit-breaker.strict=true", "spring.aop.proxy-target-class=" + classProxy);
        for (var each : List.of(
                strict.withUserConfiguration(Stocks.class),
                strict.withBean("spare", NoStock.class).withBean("real", RealStock.class))) {
            each.run(context -> {
                assertThat(context.getBean("real", Stock.class).level("a")).isEqualTo(7);
                breaker(context, "stock").forceOpen();
                assertThat(context.getBean("real", Stock.class).level("a")).isZero();
            });
        }
    }

    static class Rethrowing {
        @CircuitProtected(name = "shop", fallbackMethod = "spare")
        public void call() {
            throw new IllegalStateException();
        }

        void spare(Throwable e) throws Throwable {
            throw e instanceof CircuitBreakerException ? new IOException() : e;
        }
    }

    @Test
    void aFallbackMayDeclareThrowable() {
        runner.withBean(Rethrowing.class).run(context -> {
            Rethrowing bean = context.getBean(Rethrowing.class);
            assertThatThrownBy(bean::call).isInstanceOf(IllegalStateException.class);
            breaker(context, "shop").forceOpen();
            assertThatThrownBy(bean::call)
                    .isInstanceOf(UndeclaredThrowableException.class)
                    .hasCauseInstanceOf(IOException.class);
        });
    }

    @FeignClient(name = "items", url = "${items.url}")
    public interface Items {
        @GetMapping("/404")
        String find();
    }

    @EnableFeignClients(clients = Items.class)
    static class WithFeign {}

    static class Finder {
        @CircuitProtected(fallbackMethod = "narrow")
        public String find(Items items) {
            return items.find();
        }

        @CircuitProtected(fallbackMethod = "either")
        public String findWrapped(Items items) {
            return items.find();
        }

        String narrow(FeignException.NotFound e) {
            return "status " + e.status();
        }

        String narrow(Exception e) {
            return "catch-all";
        }

        String either(FeignException.NotFound e) {
            return "not found";
        }

        String either(NoFallbackAvailableException e) {
            return "wrapper";
        }
    }

    @Test
    void aNarrowFallbackSeesThroughSpringCloudsWrapper() {
        try (Backend backend = new Backend();
                App app = new App(
                        WebApplicationType.NONE,
                        List.of(WithFeign.class, Finder.class),
                        "test.with=springframework.cloud,openfeign",
                        "spring.cloud.compatibility-verifier.enabled=false",
                        "spring.cloud.openfeign.circuitbreaker.enabled=true",
                        "items.url=http://" + backend.host())) {
            assertThat(app.bean(Finder.class).find(app.bean(Items.class))).isEqualTo("status 404");
            assertThat(app.bean(Finder.class).findWrapped(app.bean(Items.class)))
                    .isEqualTo("wrapper");
        }
    }
}
