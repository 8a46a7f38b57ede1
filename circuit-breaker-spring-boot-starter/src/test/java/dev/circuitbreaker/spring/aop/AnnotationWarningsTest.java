package dev.circuitbreaker.spring.aop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.spring.CircuitProtected;
import dev.circuitbreaker.spring.testing.Contexts;
import jakarta.annotation.PostConstruct;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.Ordered;
import org.springframework.http.ResponseEntity;
import reactor.core.publisher.Flux;

@SuppressWarnings("unused")
class AnnotationWarningsTest extends Contexts {
    static class Spel {
        @CircuitProtected("#root.args[0]")
        public void call(String tenant) {}
    }

    static class Twice {
        @CircuitProtected
        @CircuitProtected
        public void call() {}
    }

    static class NeverThrown {
        @CircuitProtected(fallbackMethod = "spare")
        public void call() {}

        void spare(IOException e) {}
    }

    static class Shadowed {
        @CircuitProtected(fallbackMethod = "spare")
        public void call() {}

        void spare() {}

        void spare(CircuitBreakerException e) {}
    }

    static class Wrapped {
        @CircuitProtected(fallbackMethod = "spare")
        public CompletableFuture<String> call() {
            return new CompletableFuture<>();
        }

        CompletableFuture<String> spare(CompletionException e) {
            return new CompletableFuture<>();
        }
    }

    static class SameBreaker {
        @CircuitProtected(fallbackMethod = "spare")
        public void call() {}

        @CircuitProtected
        public void spare() {}
    }

    static class Lazy {
        @CircuitProtected
        public Stream<String> call() {
            return Stream.of();
        }
    }

    static class LazyBody {
        @CircuitProtected
        public ResponseEntity<Flux<String>> call() {
            return ResponseEntity.ok(Flux.empty());
        }
    }

    static class Init {
        @PostConstruct
        @CircuitProtected
        public void call() {}
    }

    @CircuitProtected
    static class NothingPublic {
        void call() {}
    }

    @CircuitProtected(fallbackMethod = "spare")
    static class ForACallback implements AutoCloseable {
        public void call(int id) {}

        @Override
        public void close() {}

        void spare(int id) {}

        void spare(String other, RuntimeException e) {}
    }

    static Stream<Arguments> doubts() {
        return Stream.of(
                Arguments.of(Spel.class, "is not evaluated", "in key"),
                Arguments.of(Twice.class, "twice", "Remove one"),
                Arguments.of(NeverThrown.class, "does not declare java.io.IOException", "causes are not searched"),
                Arguments.of(Shadowed.class, "spare() never runs", "Remove one"),
                Arguments.of(Wrapped.class, "out of its CompletionException", "Take the exception"),
                Arguments.of(SameBreaker.class, "under the same breaker", "another breaker's name"),
                Arguments.of(Lazy.class, "its Stream", "such as a List"),
                Arguments.of(LazyBody.class, "its Flux", "such as a List"),
                Arguments.of(Init.class, "make or destroy", "bean of its own"),
                Arguments.of(NothingPublic.class, "covers no method", "Make a method public"),
                Arguments.of(ForACallback.class, "fits no protected method", "rename it"));
    }

    @ParameterizedTest
    @MethodSource("doubts")
    void stopStartUpOnlyWhenStrict(Class<?> bean, String problem, String cure) {
        runner.withBean(bean).run(context -> assertThat(context).hasNotFailed());
        assertStops(
                runner.withBean(bean).withPropertyValues("circuit-breaker.strict=true"), bean.getName(), problem, cure);
    }

    static class FromATimeLimiter {
        @CircuitProtected(name = "shop", fallbackMethod = "spare")
        public void call() throws TimeoutException {}

        void spare(TimeoutException late) {}
    }

    @Test
    void aFallbackForTheJdksTimeoutIsDoubtedOnlyBesideACallTimeout() {
        var strict = runner.withBean(FromATimeLimiter.class).withPropertyValues("circuit-breaker.strict=true");
        strict.run(context -> assertThat(context).hasNotFailed());
        assertStops(
                strict.withPropertyValues("circuit-breaker.defaults.call-timeout=1s"),
                "spare(TimeoutException)",
                "Take a CallTimeoutException");
    }

    static class Sound {
        @CircuitProtected(name = "shop#1", fallbackMethod = "spare")
        public void read() throws IOException {}

        @CircuitProtected(name = "shop#1", fallbackMethod = "spare")
        public void write() {}

        void spare(IOException e) {}

        void spare(CircuitBreakerException e) {}
    }

    record Early(Sound needed) implements BeanPostProcessor, Ordered {
        @Override
        public int getOrder() {
            return 0;
        }
    }

    @Test
    void aBeanMadeTooEarlyNamesWhatNeededIt() {
        var strict = runner.withBean(Sound.class).withPropertyValues("circuit-breaker.strict=true");
        strict.run(context -> assertThat(context).hasNotFailed());
        assertStops(strict.withBean("early", Early.class), "got no proxy", "'early'", "@Lazy");
    }
}
