package dev.circuitbreaker.core;

import static dev.circuitbreaker.core.CircuitState.CLOSED;
import static dev.circuitbreaker.core.CircuitState.HALF_OPEN;
import static dev.circuitbreaker.core.CircuitState.OPEN;
import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.testing.CapturedLog;
import dev.circuitbreaker.core.testing.Fixture;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class PromisesTest extends Fixture {
    private final CircuitBreaker breaker =
            breaker(config().halfOpenMaxAttempts(2).successThreshold(1));

    @Test
    void outcomesFromAnEarlierPhaseReachOnlyTheTotals() {
        List<Permit> early = acquire(breaker, 3);
        acquire(halfOpen(breaker), 1);

        early.get(0).success();
        early.get(1).failure(new IOException());
        early.get(2).ignore();

        assertThat(breaker.getState()).isEqualTo(HALF_OPEN);
        assertThat(breaker.tryAcquire()).isNotNull();
        assertThat(breaker.tryAcquire()).isNull();
        CircuitBreakerSnapshot seen = breaker.snapshot();
        assertThat(List.of(seen.successes(), seen.failures(), seen.ignored())).containsExactly(1L, 6L, 1L);
    }

    @Test
    void lateFailuresNeitherLengthenTheWaitNorReopenIt() {
        List<Permit> early = acquire(breaker, 20);
        open(breaker);
        clock.seconds(20);
        early.subList(0, 10).forEach(permit -> permit.failure(new IOException()));
        assertThat(retryAfter(breaker)).hasSeconds(10);
        breaker.forceClose();
        early.forEach(permit -> permit.failure(new IOException()));
        assertThat(breaker.getState()).isEqualTo(CLOSED);
    }

    @Test
    void aProbeGivesItsSlotBackHoweverItEnds() {
        OutcomeClassifier broken = new OutcomeClassifier() {
            @Override
            public Outcome ofException(Throwable thrown) {
                throw new AssertionError("classifier");
            }

            @Override
            public Outcome ofResult(Object result) {
                return result.equals("odd") ? null : Outcome.SUCCESS;
            }
        };
        CircuitBreaker one =
                halfOpen(factory(config().halfOpenMaxAttempts(1).ignoreExceptions(ArithmeticException.class))
                        .classifier(broken)
                        .build()
                        .create("shop"));
        try (var log = new CapturedLog()) {
            callThrowing(one, new ArithmeticException());
            callThrowing(one, new OutOfMemoryError());
            callThrowing(one, new InterruptedException());
            callThrowing(one, new IOException());
            assertThat(one.execute(() -> "odd")).isEqualTo("odd");
            assertThat(log.lines)
                    .filteredOn(line -> line.contains("could not classify"))
                    .extracting(line -> line.substring(0, 4))
                    .containsExactly("WARN", "FINE");
        }
        assertThat(one.snapshot().ignored()).isEqualTo(5);
        succeed(one, 3);
        assertThat(one.getState()).isEqualTo(CLOSED);
    }

    @Test
    void aSilentProbeLosesItsSlotButKeepsItsVote() {
        CircuitBreaker one = halfOpen(breaker(config().halfOpenMaxAttempts(1).successThreshold(2)));
        Permit silent = one.tryAcquire();
        clock.millis(29_999);
        assertThat(one.tryAcquire()).isNull();
        clock.millis(1);
        Permit second = one.tryAcquire();
        silent.success();
        assertThat(one.tryAcquire()).as("the slot is the second probe's").isNull();
        second.success();
        assertThat(one.getState()).isEqualTo(CLOSED);
    }

    @Test
    void aYoungerProbeCanLoseItsSlotFirstAndTheOlderStillBecomesSlowOnTime() {
        CircuitBreakerConfig.Builder config = config().halfOpenMaxAttempts(2).slowCallThreshold(Duration.ofSeconds(10));
        CircuitBreaker two = halfOpen(breaker(config));
        two.acquire();
        two.reconfigure(config.openTimeout(Duration.ofSeconds(2)).build());
        clock.seconds(1);
        two.acquire();
        clock.millis(1999);
        assertThat(two.canExecute()).isFalse();
        clock.millis(1);
        assertThat(two.canExecute()).isTrue();
        clock.seconds(7);
        assertThat(two.getState()).isEqualTo(HALF_OPEN);
        clock.millis(1);
        assertThat(two.getState()).isEqualTo(OPEN);
    }

    @Test
    void aProbeThatHasLostItsSlotBecomesSlowBeforeItsSuccessors() {
        CircuitBreaker one =
                halfOpen(breaker(config().halfOpenMaxAttempts(1).slowCallThreshold(Duration.ofSeconds(70))));
        for (int i = 0; i < 2; i++) {
            one.acquire();
            clock.seconds(35);
        }
        one.acquire();
        assertThat(one.getState()).isEqualTo(HALF_OPEN);
        clock.millis(1);
        assertThat(one.getState()).isEqualTo(OPEN);
    }

    @RepeatedTest(20)
    @Tag("slow")
    void aStampedeGetsExactlyTheSlots() throws Exception {
        halfOpen(breaker);
        assertThat(together(32, breaker::tryAcquire))
                .filteredOn(Objects::nonNull)
                .hasSize(2);
        assertThat(announced()).containsExactly(OPEN, HALF_OPEN);
        assertThat(breaker.snapshot().rejected()).isEqualTo(30);
    }

    @Test
    void readingIsTrueAndTakesNoSlot() {
        assertThat(breaker.canExecute()).isTrue();
        assertThat(open(breaker).canExecute()).isFalse();
        clock.seconds(30);
        for (int i = 0; i < 5; i++) {
            assertThat(breaker.getState()).isEqualTo(HALF_OPEN);
            assertThat(breaker.canExecute()).isTrue();
            assertThat(breaker.snapshot().retryAfter()).isEmpty();
        }
        acquire(breaker, 2);
        assertThat(breaker.canExecute()).isFalse();
        assertThat(breaker.refusal().getState()).isEqualTo(HALF_OPEN);
        assertThat(breaker.snapshot().rejected()).isZero();
    }

    @Test
    void aBlockedListenerHoldsNoSlotAndDelaysOnlyAnnouncements() throws Exception {
        CompletableFuture<Void> entered = new CompletableFuture<>();
        CompletableFuture<Void> release = new CompletableFuture<>();
        CircuitBreaker one = halfOpen(factory(config().halfOpenMaxAttempts(1))
                .listener(change -> {
                    if (change.to() == HALF_OPEN) {
                        entered.complete(null);
                        release.join();
                    }
                })
                .build()
                .create("shop"));
        Thread caller = new Thread(one::tryAcquire);
        caller.start();
        entered.get(1, TimeUnit.MINUTES);

        succeed(one, 3);
        one.forceOpen();
        assertThat(announced()).containsExactly(OPEN, HALF_OPEN);
        release.complete(null);
        caller.join();
        assertThat(announced()).containsExactly(OPEN, HALF_OPEN, CLOSED, OPEN);
    }

    @Test
    @Tag("slow")
    void announcementsFormOneChainUnderContention() throws Exception {
        Queue<StateChange> heard = new ConcurrentLinkedQueue<>();
        CircuitBreaker busy = CircuitBreakerFactory.builder()
                .defaults(config().failureThreshold(1).successThreshold(1).build())
                .ticker(clock)
                .listener(heard::add)
                .build()
                .create("shop");
        together(4, () -> {
            for (int i = 0; i < 300; i++) {
                busy.execute(i % 3 == 0 ? throwing(new IOException()) : () -> "ok", e -> "fallback");
                clock.seconds(11);
            }
            return null;
        });
        // Changes pile up behind a thread that stalls while it delivers, and each read delivers only a few.
        CircuitState last;
        int known;
        do {
            known = heard.size();
            last = busy.getState();
        } while (heard.size() > known);
        CircuitState state = CLOSED;
        for (StateChange change : heard) {
            assertThat(change.from()).isEqualTo(state);
            state = change.to();
        }
        assertThat(state).isEqualTo(last);
        assertThat(heard).filteredOn(change -> change.to() == OPEN).hasSize((int)
                busy.snapshot().transitionsTo(OPEN));
    }

    @Test
    void aListenerThatThrowsIsLoggedAndTheRestStillHear() {
        try (var log = new CapturedLog()) {
            CircuitBreakerFactory.builder()
                    .listener(change -> {
                        throw new AssertionError();
                    })
                    .listener(changes::add)
                    .build()
                    .create("shop")
                    .forceOpen();
            assertThat(announced()).containsExactly(OPEN);
            assertThat(log.lines).contains("WARNING A listener of circuit breaker 'shop' threw");
        }
    }

    @Test
    void startsNoThreadAndKeepsNoException() {
        Set<Thread> before = Thread.getAllStackTraces().keySet();
        WeakReference<Exception> failure = failOnce();
        assertThat(halfOpen(breaker).execute(Thread::currentThread)).isSameAs(Thread.currentThread());
        for (int i = 0; i < 10 && failure.get() != null; i++) {
            System.gc();
        }
        assertThat(failure.get()).isNull();
        assertThat(Thread.getAllStackTraces().keySet()).isSubsetOf(before);
    }

    private WeakReference<Exception> failOnce() {
        Exception failure = new IOException();
        breaker.tryAcquire().threw(failure);
        return new WeakReference<>(failure);
    }

    @Test
    void logsEachTransitionOnce() {
        try (var log = new CapturedLog()) {
            succeed(halfOpen(breaker), 1);
            breaker.forceClose();
            assertThat(log.lines)
                    .containsExactly(
                            "WARNING Circuit breaker 'shop' CLOSED -> OPEN: 5 failures in a row",
                            "INFO Circuit breaker 'shop' OPEN -> HALF_OPEN: probing after 30s open",
                            "INFO Circuit breaker 'shop' HALF_OPEN -> CLOSED: 1 probe succeeded",
                            "INFO Circuit breaker 'shop' stays CLOSED: forced closed");
        }
    }
}
