package dev.circuitbreaker.spring.aop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.spring.CircuitProtected;
import dev.circuitbreaker.spring.testing.Contexts;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

class RepeatedTest extends Contexts {
    @CircuitProtected("service")
    @CircuitProtected(name = "tenant", key = "#p0")
    static class Client {
        public String value(String tenant) {
            if (tenant.equals("bad")) {
                throw new IllegalStateException();
            }
            return tenant;
        }

        public CompletableFuture<String> future(String tenant) {
            return CompletableFuture.completedFuture(tenant).thenApply(this::value);
        }

        public Mono<String> mono(String tenant) {
            return Mono.just(tenant).map(this::value);
        }

        public Flux<String> flux(String tenant) {
            return mono(tenant).flux();
        }
    }

    static Stream<BiFunction<Client, String, String>> styles() {
        return Stream.of(
                Client::value,
                (client, tenant) -> client.future(tenant).join(),
                (client, tenant) -> client.mono(tenant).block(),
                (client, tenant) -> client.flux(tenant).blockLast());
    }

    @ParameterizedTest
    @MethodSource("styles")
    void theFirstIsOutermost(BiFunction<Client, String, String> call) {
        runner.withBean(Client.class)
                .withPropertyValues("circuit-breaker.strict=true")
                .run(context -> {
                    Client client = context.getBean(Client.class);
                    for (int i = 0; i < 6; i++) {
                        assertThatThrownBy(() -> call.apply(client, "bad")).isInstanceOf(RuntimeException.class);
                        assertThat(call.apply(client, "good")).isEqualTo("good");
                    }
                    assertThat(registry(context).get("tenant", "bad").getState())
                            .isEqualTo(CircuitState.OPEN);
                    assertThat(counts(breaker(context, "service"))).containsExactly(6L, 5L, 1L);
                    breaker(context, "service").forceOpen();
                    assertThatThrownBy(() -> call.apply(client, "bad")).hasMessageContaining("'service'");
                });
    }

    @Retention(RetentionPolicy.RUNTIME)
    @CircuitProtected(name = "outer", fallbackMethod = "outer")
    @interface Outer {}

    static class Mixed {
        @Outer
        @CircuitProtected(name = "inner", fallbackMethod = "inner")
        public String call() {
            return "real";
        }

        String outer() {
            return "outer";
        }

        String inner() {
            return "inner";
        }
    }

    @Test
    void aComposedAnnotationTakesItsWrittenPlaceAndEachHasItsFallback() {
        runner.withBean(Mixed.class).run(context -> {
            for (String name : List.of("inner", "outer")) {
                breaker(context, name).forceOpen();
                assertThat(context.getBean(Mixed.class).call()).isEqualTo(name);
            }
        });
    }
}
