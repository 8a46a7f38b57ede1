package dev.circuitbreaker.core.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitBreakerSnapshot;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.Command;
import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.OutcomeClassifier;
import dev.circuitbreaker.core.Permit;
import dev.circuitbreaker.core.testing.CapturedLog;
import dev.circuitbreaker.core.testing.Fixture;
import dev.circuitbreaker.core.testing.Rule;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** However a call ends, its slot comes back, and only once. */
class SlotLeaksTest extends Fixture {
    private static final OutcomeClassifier BROKEN_FOR_SOME = new OutcomeClassifier() {
        @Override
        public Outcome ofException(Throwable thrown) {
            return thrown instanceof ArithmeticException ? ofResult("odd") : Outcome.FAILURE;
        }

        @Override
        public Outcome ofResult(Object result) {
            if ("odd".equals(result)) {
                throw new AssertionError("classifier");
            }
            return Outcome.SUCCESS;
        }
    };

    private static final Operation<String> BROKEN_OPERATION = new Operation<>() {
        @Override
        public String call() {
            return "ok";
        }

        @Override
        public Ending endingOf(Object value) {
            throw new AssertionError("handler");
        }
    };

    private static final Map<String, Consumer<CircuitBreaker>> ENDINGS = Map.ofEntries(
            Map.entry("return", breaker -> breaker.execute(() -> "ok")),
            Map.entry("throw", breaker -> callThrowing(breaker, new IOException())),
            Map.entry("error", breaker -> callThrowing(breaker, new StackOverflowError())),
            Map.entry("classifier of a result", breaker -> breaker.execute(() -> "odd")),
            Map.entry("classifier of an exception", breaker -> callThrowing(breaker, new ArithmeticException())),
            Map.entry("handler", breaker -> BlockingCall.run(Gate.of(breaker), BROKEN_OPERATION)),
            Map.entry(
                    "fallback",
                    breaker -> breaker.execute(throwing(new IllegalStateException()), e -> {
                        assertThat(breaker.snapshot().running().orElse(0)).isZero();
                        return "fallback";
                    })),
            Map.entry(
                    "fallback that throws",
                    breaker -> assertThatThrownBy(() -> breaker.execute(throwing(new IllegalStateException()), e -> {
                                throw new IOException();
                            }))
                            .isInstanceOf(IOException.class)),
            Map.entry("ignore", breaker -> breaker.acquire().ignore()),
            Map.entry("two reports", breaker -> {
                Permit permit = breaker.acquire();
                permit.success();
                permit.ignore();
                permit.responded();
            }),
            Map.entry("stream", breaker -> stream(breaker).success()),
            Map.entry("broken stream", breaker -> stream(breaker).failure(new IOException())),
            Map.entry("cancelled stream", breaker -> stream(breaker).ignore()),
            Map.entry("future", breaker -> source(breaker).complete("ok")),
            Map.entry("failed future", breaker -> source(breaker).completeExceptionally(new IOException())),
            Map.entry("cancelled source", breaker -> source(breaker).cancel(true)),
            Map.entry(
                    "no future",
                    breaker -> assertThat(breaker.executeAsync(() -> null)).isCompletedExceptionally()),
            Map.entry(
                    "cancel",
                    breaker -> breaker.executeAsync(CompletableFuture::new).cancel(true)),
            Map.entry(
                    "orTimeout",
                    breaker -> assertThatThrownBy(breaker.executeAsync(CompletableFuture::new)
                                    .orTimeout(1, TimeUnit.NANOSECONDS)::join)
                            .hasCauseInstanceOf(TimeoutException.class)));

    private static Permit stream(CircuitBreaker breaker) {
        Permit permit = breaker.acquire();
        permit.responded();
        permit.responded();
        return permit;
    }

    private static CompletableFuture<String> source(CircuitBreaker breaker) {
        CompletableFuture<String> source = new CompletableFuture<>();
        assertThat(breaker.executeAsync(() -> source)).isNotDone();
        assertThat(breaker.snapshot().running()).hasValue(1);
        return source;
    }

    private void assertNoEndingLeaks(CircuitBreakerConfig.Builder config, Consumer<CircuitBreaker> prepare) {
        try (var unused = new CapturedLog()) {
            ENDINGS.forEach((name, ending) -> {
                CircuitBreaker breaker =
                        factory(config).classifier(BROKEN_FOR_SOME).build().create("shop");
                prepare.accept(breaker);
                ending.accept(breaker);
                assertThat(breaker.snapshot().running().orElse(0)).as(name).isZero();
            });
        }
    }

    @ParameterizedTest
    @EnumSource
    void whileClosedProbingOrHeld(Rule rule) {
        assertNoEndingLeaks(rule.limitedTo(1), breaker -> assertSlots(breaker, 0, 1));
        assertNoEndingLeaks(rule.limitedTo(1), this::halfOpen);
        assertNoEndingLeaks(rule.limitedTo(1), breaker -> breaker.holdClosed(Duration.ofHours(1), "sale"));
    }

    @Test
    void underALearnedLimit() {
        assertNoEndingLeaks(config().adaptive(), this::limited);
    }

    @ParameterizedTest
    @EnumSource
    void aStreamKeepsItsSlotToItsEnd(Rule rule) {
        for (CircuitBreaker breaker : List.of(breaker(rule.limitedTo(1)), halfOpen(breaker(rule.limitedTo(1))))) {
            Permit permit = stream(breaker);
            clock.seconds(3600);
            assertSlots(breaker, 1, 1);
            assertThat(breaker.tryAcquire()).isNull();
            permit.success();
            assertSlots(breaker, 0, 1);
        }
    }

    @Test
    @Tag("slow")
    void runningIsTheCallsInFlightWhateverHappens() {
        try (var unused = new CapturedLog()) {
            for (int seed = 0; seed < 100; seed++) {
                wander(new Random(seed));
            }
        }
    }

    private void wander(Random random) {
        CircuitBreaker breaker = breaker(anyLimit(random));
        List<Permit> running = new ArrayList<>();
        for (int step = 0; step < 300; step++) {
            int choice = random.nextInt(40);
            if (choice < 16) {
                boolean room = running.size()
                        < breaker.getConfig().maxConcurrentCalls().orElseThrow();
                CircuitBreakerSnapshot before = breaker.snapshot();
                Permit permit = breaker.tryAcquire();
                if (breaker.getState() == CircuitState.CLOSED) {
                    assertThat(permit != null).isEqualTo(room || before.forced());
                } else {
                    assertThat(room || permit == null).isTrue();
                }
                Stream.ofNullable(permit).forEach(running::add);
            } else if (choice < 32 && !running.isEmpty()) {
                Permit permit = running.get(random.nextInt(running.size()));
                switch (random.nextInt(5)) {
                    case 0 -> {
                        permit.responded();
                        continue;
                    }
                    case 1 -> permit.ignore();
                    case 2 -> permit.success();
                    default -> permit.failure(new IOException());
                }
                running.remove(permit);
            } else if (choice < 38) {
                clock.millis(random.nextInt(20_000));
            } else if (choice == 38) {
                breaker.reconfigure(anyLimit(random).build());
            } else {
                CircuitState held = random.nextBoolean() ? CircuitState.OPEN : CircuitState.CLOSED;
                breaker.apply(new Command(held, Duration.ofSeconds(5), null, null));
            }
            assertThat(breaker.snapshot().running()).hasValue(running.size());
        }
    }

    private static CircuitBreakerConfig.Builder anyLimit(Random random) {
        List<Rule> rules = List.of(Rule.values());
        return rules.get(random.nextInt(rules.size())).limitedTo(random.nextInt(1, 5));
    }
}
