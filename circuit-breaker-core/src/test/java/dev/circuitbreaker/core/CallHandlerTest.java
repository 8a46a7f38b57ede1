package dev.circuitbreaker.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.circuitbreaker.core.CallHandler.Cause;
import java.io.IOException;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

class CallHandlerTest extends Fixture {
    private final CircuitBreaker breaker =
            breaker(config().failureThreshold(1).ignoreExceptions(IllegalArgumentException.class));

    private static CallHandler<Object, String> judging(Supplier<Ending> ending) {
        return new CallHandler<>() {
            @Override
            public Ending endingOf(Object context, Object value) {
                return ending.get();
            }

            @Override
            public Ending endingOfThrown(Object context, Throwable thrown) {
                return ending.get();
            }
        };
    }

    @Test
    void theFallbackIsChosenByContextAndCause() {
        CallHandler<String, String> handler = new CallHandler<>() {
            @Override
            public CircuitBreaker.Call<String, ?> fallbackFor(String context, Throwable thrown, Cause cause) {
                return () -> context + " " + cause;
            }
        };
        assertThat(Integration.execute(breaker, throwing(new IllegalArgumentException()), handler, "a"))
                .isEqualTo("a IGNORED");
        assertThat(Integration.execute(breaker, throwing(new IllegalStateException()), handler, "b"))
                .isEqualTo("b FAILED");
        assertThat(Integration.execute(breaker, () -> "ok", handler, "c")).isEqualTo("c REFUSED");
        assertThat(breaker.snapshot().fallbacks()).isEqualTo(3);
    }

    @Test
    void evidenceDecidesTheCountButNotWhatTheCallerGets() {
        IOException thrown = new IOException();
        assertThatThrownBy(() ->
                        Integration.execute(breaker, throwing(thrown), judging(() -> Ending.Known.SUCCEEDED), this))
                .isSameAs(thrown);
        assertThat(breaker.snapshot().successes()).isEqualTo(1);
        assertThat(Integration.execute(breaker, () -> "503", judging(() -> new Ending.Threw(thrown)), this))
                .isEqualTo("503");
        assertThat(breaker.getState()).isEqualTo(CircuitState.OPEN);
    }

    @Test
    void evidenceThatThrowsStillEndsTheProbe() {
        halfOpen(breaker);
        assertThat(Integration.execute(
                        breaker,
                        () -> "ok",
                        judging(() -> {
                            throw new IllegalStateException();
                        }),
                        this))
                .isEqualTo("ok");
        assertThat(breaker.getState()).isEqualTo(CircuitState.OPEN);
    }
}
