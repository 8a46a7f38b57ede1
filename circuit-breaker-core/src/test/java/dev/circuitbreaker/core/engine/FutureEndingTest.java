package dev.circuitbreaker.core.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.testing.Fixture;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A caller may end the future that it holds, as it may any other. */
class FutureEndingTest extends Fixture {
    private final CircuitBreaker breaker = breaker(config().failureThreshold(1));
    private final CompletableFuture<String> source = new CompletableFuture<>();
    private final CompletableFuture<String> fallback = new CompletableFuture<>();

    static Stream<Throwable> endings() {
        return Stream.of(new TimeoutException(), new CancellationException(), new IOException());
    }

    @Test
    void cancelSaysWhetherTheFutureIsCancelled() {
        assertThat(breaker.executeAsync(() -> source).cancel(true)).isTrue();
        assertThat(breaker.executeAsync(() -> CompletableFuture.completedFuture("ok"))
                        .cancel(true))
                .isFalse();
    }

    @ParameterizedTest
    @MethodSource("endings")
    void completeExceptionallySaysWhetherItEndedTheFuture(Throwable ending) {
        CompletableFuture<String> call = breaker.executeAsync(() -> source);
        assertThat(call.completeExceptionally(ending)).isTrue();
        assertThat(call.completeExceptionally(ending)).isFalse();
    }

    @ParameterizedTest
    @MethodSource("endings")
    void anyEndingStopsTheCallAndOnlyATimeoutCounts(Throwable ending) {
        breaker.executeAsync(() -> source).completeExceptionally(ending);
        assertThat(source).isCancelled();
        assertThat(breaker.getState())
                .isEqualTo(ending instanceof TimeoutException ? CircuitState.OPEN : CircuitState.CLOSED);
    }

    @Test
    void cancellingStopsARunningFallback() {
        CompletableFuture<String> call = breaker.executeAsync(() -> source, failure -> fallback);
        source.completeExceptionally(new IOException());
        call.cancel(true);
        assertThat(fallback).isCancelled();
    }

    @Test
    void cancellingStopsAFallbackThatIsJustStarting() {
        AtomicReference<CompletableFuture<String>> call = new AtomicReference<>();
        call.set(breaker.executeAsync(() -> source, failure -> {
            call.get().cancel(true);
            return fallback;
        }));
        source.completeExceptionally(new IOException());
        assertThat(fallback).isCancelled();
    }

    static Stream<Consumer<CompletableFuture<String>>> waysToLeave() {
        return Stream.of(
                call -> call.complete("own"),
                call -> call.obtrudeValue("own"),
                call -> call.obtrudeException(new IOException()),
                call -> call.completeAsync(() -> "own", Runnable::run));
    }

    @ParameterizedTest
    @MethodSource("waysToLeave")
    void aCallerThatCompletesItsFutureHasLeftTheCall(Consumer<CompletableFuture<String>> leave) {
        CircuitBreaker capped = breaker(config().maxConcurrentCalls(1));
        leave.accept(capped.executeAsync(() -> source));
        assertSlots(capped, 0, 1);
        assertThat(source).isCancelled();
        assertThat(capped.snapshot().ignored()).isOne();
    }

    @Test
    void hungCallsThatCompleteOnTimeoutGiveBackTheirSlotsAndCount() {
        CircuitBreaker capped = breaker(config().maxConcurrentCalls(5).failureThreshold(6));
        for (int i = 0; i < 5; i++) {
            assertThat(capped.executeAsync(CompletableFuture<String>::new)
                            .completeOnTimeout("late", 1, TimeUnit.MILLISECONDS))
                    .succeedsWithin(Duration.ofSeconds(30));
        }
        assertSlots(capped, 0, 5);
        assertThat(capped.snapshot().failures()).isEqualTo(5);
    }
}
