package dev.circuitbreaker.benchmark;

import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.spring.CircuitProtected;
import io.github.resilience4j.circuitbreaker.CallNotPermittedException;
import io.github.resilience4j.retry.annotation.Retry;
import io.github.resilience4j.timelimiter.annotation.TimeLimiter;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;
import org.openjdk.jmh.infra.Blackhole;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import reactor.core.publisher.Mono;

/** Annotated calls, in one Boot application that has both starters. */
@Warmup(iterations = 8, time = 500, timeUnit = TimeUnit.MILLISECONDS)
public class Annotated extends Measured {
    @Param({"floor", "ours", "resilience4j"})
    public String advice;

    private ConfigurableApplicationContext context;
    private Plain bean;
    String order = "o-1";

    @EnableAutoConfiguration
    static class Automatic {}

    public static class Plain {
        /** The floor of a call with a timeout has to read the clock at its start and its end. */
        public String timed(String order) {
            return System.nanoTime() == -System.nanoTime() ? "" : order;
        }

        public CompletableFuture<String> timedFuture(String order) {
            return CompletableFuture.completedFuture(timed(order));
        }

        public String call(String order) {
            return order;
        }

        public String idempotent(String order) {
            return timed(order);
        }

        public String refused(String order) {
            return order;
        }

        public Mono<String> mono(String order) {
            return Mono.just(order);
        }

        public Mono<String> timedMono(String order) {
            return Mono.fromSupplier(() -> timed(order));
        }

        public String keyed(String tenant) {
            return tenant;
        }
    }

    public static class Ours extends Plain {
        @Override
        @CircuitProtected(name = "recommended", idempotent = true)
        public String idempotent(String order) {
            return order;
        }

        @Override
        @CircuitProtected("recommended")
        public String timed(String order) {
            return order;
        }

        @Override
        @CircuitProtected("recommended")
        public CompletableFuture<String> timedFuture(String order) {
            return CompletableFuture.completedFuture(order);
        }

        @Override
        @CircuitProtected("closed")
        public String call(String order) {
            return order;
        }

        @Override
        @CircuitProtected(name = "open", fallbackMethod = "defer")
        public String refused(String order) {
            return (String) Refusals.notRefused();
        }

        @Override
        @CircuitProtected("closed")
        public Mono<String> mono(String order) {
            return Mono.just(order);
        }

        @Override
        @CircuitProtected("recommended")
        public Mono<String> timedMono(String order) {
            return Mono.just(order);
        }

        @Override
        @CircuitProtected(name = "tenants", key = "#tenant")
        public String keyed(String tenant) {
            return tenant;
        }

        String defer(String order, CircuitBreakerException refusal) {
            return order;
        }
    }

    public static class Theirs extends Plain {
        /** It cannot time a blocking call, so this has only its breaker. */
        @Override
        @io.github.resilience4j.circuitbreaker.annotation.CircuitBreaker(name = "closed")
        public String timed(String order) {
            return order;
        }

        @Override
        @io.github.resilience4j.circuitbreaker.annotation.CircuitBreaker(name = "closed")
        @TimeLimiter(name = "closed")
        public CompletableFuture<String> timedFuture(String order) {
            return CompletableFuture.completedFuture(order);
        }

        @Override
        @io.github.resilience4j.circuitbreaker.annotation.CircuitBreaker(name = "closed")
        public String call(String order) {
            return order;
        }

        @Override
        @io.github.resilience4j.circuitbreaker.annotation.CircuitBreaker(name = "open", fallbackMethod = "defer")
        public String refused(String order) {
            return (String) Refusals.notRefused();
        }

        @Override
        @io.github.resilience4j.circuitbreaker.annotation.CircuitBreaker(name = "closed")
        public Mono<String> mono(String order) {
            return Mono.just(order);
        }

        @Override
        @Retry(name = "closed")
        @io.github.resilience4j.circuitbreaker.annotation.CircuitBreaker(name = "closed")
        public String idempotent(String order) {
            return order;
        }

        @Override
        @io.github.resilience4j.circuitbreaker.annotation.CircuitBreaker(name = "closed")
        @TimeLimiter(name = "closed")
        public Mono<String> timedMono(String order) {
            return Mono.just(order);
        }

        @Override
        @io.github.resilience4j.circuitbreaker.annotation.CircuitBreaker(name = "#a0")
        public String keyed(String tenant) {
            return tenant;
        }

        String defer(String order, CallNotPermittedException refusal) {
            return order;
        }
    }

    @Setup
    public void start() {
        context = new SpringApplicationBuilder(Automatic.class, Ours.class, Theirs.class)
                .web(WebApplicationType.NONE)
                .properties(
                        "spring.main.banner-mode=off",
                        "logging.level.root=error",
                        "circuit-breaker.services.open.open-timeout=60s",
                        "circuit-breaker.services.recommended.preset=adaptive",
                        "circuit-breaker.services.recommended.call-timeout=5s")
                .run();
        Refusals.trip(context.getBean(CircuitBreakerRegistry.class).get("open"));
        context.getBean(io.github.resilience4j.circuitbreaker.CircuitBreakerRegistry.class)
                .circuitBreaker("open")
                .transitionToOpenState();
        ProxyFactory empty = new ProxyFactory(new Plain());
        empty.addAdvice((MethodInterceptor) MethodInvocation::proceed);
        bean = switch (advice) {
            case "ours" -> context.getBean(Ours.class);
            case "resilience4j" -> context.getBean(Theirs.class);
            default -> (Plain) empty.getProxy();
        };
    }

    @TearDown
    public void stop() {
        context.close();
    }

    @Benchmark
    public Object call() {
        return bean.call(order);
    }

    @Benchmark
    public Object timed() {
        return bean.timed(order);
    }

    @Benchmark
    public Object idempotent() {
        return bean.idempotent(order);
    }

    @Benchmark
    public Object timedFuture() {
        return bean.timedFuture(order).join();
    }

    @Benchmark
    public Object fallback() {
        return bean.refused(order);
    }

    @Benchmark
    public Object mono(Blackhole sink) {
        return bean.mono(order).subscribe(sink::consume);
    }

    @Benchmark
    public Object timedMono(Blackhole sink) {
        return bean.timedMono(order).subscribe(sink::consume);
    }

    /** Tenants, which call in turn. */
    @State(Scope.Thread)
    public static class Tenants {
        @Param({"10", "10000"})
        public int count;

        private List<String> names;
        private int turn;

        @Setup
        public void name() {
            names = IntStream.range(0, count).mapToObj(i -> "tenant-" + i).toList();
        }
    }

    @Benchmark
    public Object keyed(Tenants tenants) {
        tenants.turn = (tenants.turn + 1) % tenants.count;
        return bean.keyed(tenants.names.get(tenants.turn));
    }
}
