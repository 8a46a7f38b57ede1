package dev.circuitbreaker.core.engine;

import static dev.circuitbreaker.core.CircuitState.CLOSED;
import static dev.circuitbreaker.core.CircuitState.HALF_OPEN;
import static dev.circuitbreaker.core.CircuitState.OPEN;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.circuitbreaker.core.BackgroundWork;
import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.core.CircuitBreakerFactory;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.ManualTicker;
import dev.circuitbreaker.core.Permit;
import dev.circuitbreaker.core.testing.Fixture;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(value = 30, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class WaitingTest {
    private static final Duration MINUTE = Duration.ofMinutes(1);
    private static final BackgroundWork WORK = BackgroundWork.waitingUpTo(MINUTE);

    private final ManualTicker ticker = new ManualTicker();
    private final List<CircuitState> heard = new CopyOnWriteArrayList<>();
    private final List<String> order = new CopyOnWriteArrayList<>();
    private final AtomicInteger tries = new AtomicInteger();
    private CircuitBreakerRegistry registry;
    private CircuitBreaker breaker = breaker(CircuitBreakerConfig.builder());
    private Thread thread;

    private CircuitBreaker breaker(CircuitBreakerConfig.Builder config) {
        registry = new CircuitBreakerRegistry(CircuitBreakerFactory.builder()
                .defaults(config.build())
                .ticker(ticker)
                .listener(change -> heard.add(change.to()))
                .build());
        return registry.get("shop");
    }

    private Permit fillCapOfOne(CircuitBreakerConfig.Builder config) {
        breaker = breaker(config.maxConcurrentCalls(1));
        return breaker.acquire();
    }

    private static CircuitBreakerConfig.Builder waitingASecond() {
        return CircuitBreakerConfig.builder().maxWait(Duration.ofSeconds(1));
    }

    private CompletableFuture<String> send(String name) {
        return breaker.executeAsync(() -> {
            order.add(name);
            return completedFuture(name);
        });
    }

    private <T> FutureTask<T> startWaiting(Callable<T> work) {
        FutureTask<T> task = new FutureTask<>(work);
        thread = new Thread(task);
        thread.start();
        awaitParked();
        return task;
    }

    private void awaitParked() {
        while (breaker.snapshot().waiting() == 0 || thread.getState() != Thread.State.WAITING) {
            Thread.onSpinWait();
        }
    }

    private String failing(int times) throws IOException {
        if (tries.incrementAndGet() <= times) {
            throw new IOException();
        }
        return "done";
    }

    private static void onThreads(BooleanSupplier transaction, BooleanSupplier eventLoop) {
        Host.install(new Host() {
            @Override
            protected boolean holdsTransaction() {
                return transaction.getAsBoolean();
            }

            @Override
            protected boolean isEventLoop() {
                return eventLoop.getAsBoolean();
            }
        });
    }

    @AfterEach
    void nothingIsLeftWaiting() {
        Host.install(Host.NONE);
        assertThat(breaker.snapshot().waiting()).isZero();
    }

    @Test
    void callsGoInOrderOfArrivalWithBackgroundOnesLast() {
        Permit running = fillCapOfOne(waitingASecond());
        List<CompletableFuture<String>> calls =
                List.of(WORK.execute(() -> send("batch")), send("first"), send("second"));
        assertThat(breaker.snapshot().waiting()).isEqualTo(3);

        running.success();

        assertThat(calls).allMatch(CompletableFuture::isDone);
        assertThat(order).containsExactly("first", "second", "batch");
        assertThat(breaker.snapshot().rejected()).isZero();
    }

    @Test
    void aWaitForASlotHappensInPlaceInATransactionUntilTheBreakerOpens() throws Exception {
        Permit running = fillCapOfOne(CircuitBreakerConfig.builder());
        ThreadLocal<Boolean> transaction = ThreadLocal.withInitial(() -> false);
        onThreads(transaction::get, () -> false);
        Callable<Integer> work = () -> WORK.repeating().execute(() -> {
            tries.incrementAndGet();
            transaction.set(true);
            try {
                return breaker.execute(tries::get);
            } finally {
                transaction.set(false);
            }
        });
        var first = startWaiting(work);
        running.success();
        assertThat(first.get()).isOne();

        running = breaker.acquire();
        var second = startWaiting(work);
        breaker.forceOpen();
        running.success();
        breaker.forceClose();
        assertThat(second.get()).isEqualTo(3);
    }

    @Test
    void inATransactionThatBeganOutsideACallWaitsInPlaceAndNothingIsRepeated() {
        onThreads(() -> true, () -> false);
        breaker.forceOpen();
        var task = startWaiting(() ->
                WORK.repeating().execute(() -> breaker.execute(() -> failing(1), cause -> "fallback")));
        breaker.forceClose();
        assertThatThrownBy(task::get).hasCauseInstanceOf(IOException.class);
        assertThat(tries).hasValue(1);
    }

    @Test
    void repeatsOfOneItemOpenNothingAndMakeNoRetries() throws Exception {
        String result = WORK.repeating().execute(() -> breaker.idempotent().execute(() -> failing(20)));
        assertThat(result).isEqualTo("done");
        assertThat(heard).isEmpty();
        assertThat(breaker.snapshot().retries()).isEqualTo(2);
    }

    @Test
    void withoutRepeatEachOfABrokersMessagesIsAnItemOfItsOwn() {
        Host.install(new Host() {
            @Override
            protected boolean hasOpenTransaction() {
                return true;
            }
        });
        for (int message = 0; message < 5; message++) {
            assertThatThrownBy(() -> WORK.execute(() -> breaker.execute(() -> failing(9))))
                    .isInstanceOf(IOException.class);
        }
        assertThat(breaker.getState()).isEqualTo(CircuitState.OPEN);
    }

    @Test
    void aFailureThatIsReturnedIsRepeatedToo() {
        breaker = breaker(CircuitBreakerConfig.builder().recordResult("bad"::equals));
        assertThat(WORK.repeating().execute(() -> breaker.execute(() -> tries.incrementAndGet() < 3 ? "bad" : "good")))
                .isEqualTo("good");
        assertThat(WORK.repeating()
                        .execute(() -> breaker.executeAsync(
                                () -> CompletableFuture.supplyAsync(() -> 1 / (tries.incrementAndGet() - 4)),
                                cause -> completedFuture(-1))))
                .isCompletedWithValue(1);
    }

    @Test
    void workThatHasSucceededIsNotJudgedByAServicesTestOfResults() {
        breaker = breaker(CircuitBreakerConfig.builder().recordResult(result -> !"good".equals(result)));
        AtomicInteger runs = new AtomicInteger();
        WORK.repeating().run(() -> {
            runs.incrementAndGet();
            breaker.execute(() -> "bad");
            breaker.execute(() -> "good");
        });
        assertThat(runs).hasValue(1);
    }

    @Test
    void aFutureWithAThreadOfItsOwnWaitsAndStartsThere() throws Exception {
        Permit running = fillCapOfOne(waitingASecond());
        FutureTask<Thread> call = startWaiting(
                () -> FutureCall.<Thread>start(Gate.of(breaker), () -> completedFuture(Thread.currentThread()), true)
                        .join());
        running.success();

        assertThat(call.get()).isSameAs(thread);
    }

    @Test
    void afterMaxWaitACallIsRefusedAsUsual() {
        fillCapOfOne(waitingASecond());
        CompletableFuture<String> call =
                breaker.executeAsync(() -> completedFuture("sent"), () -> completedFuture("refused"));

        ticker.advance(Duration.ofMillis(999));
        assertThat(call).isNotDone();
        ticker.advance(Duration.ofMillis(1));

        assertThat(call).isCompletedWithValue("refused");
        assertThat(breaker.snapshot().rejected()).isOne();
    }

    @Test
    void maxWaitNeverWaitsForAnOpenBreaker() {
        Permit running = fillCapOfOne(waitingASecond().failureThreshold(1));
        CompletableFuture<String> waiting = send("early");

        running.failure(new IOException());

        assertThat(List.of(waiting, send("late"))).allMatch(CompletableFuture::isCompletedExceptionally);
    }

    @Test
    void theWaitIsNoPartOfTheCallsOwnTime() {
        Permit running =
                fillCapOfOne(CircuitBreakerConfig.builder().maxWait(MINUTE).callTimeout(Duration.ofSeconds(2)));
        CompletableFuture<String> source = new CompletableFuture<>();
        CompletableFuture<String> call = breaker.executeAsync(() -> source);

        ticker.advance(Duration.ofSeconds(10));
        running.success();
        ticker.advance(Duration.ofSeconds(1));
        source.complete("done");

        assertThat(call).isCompletedWithValue("done");
    }

    @Test
    void aReleaseOnTheFastPathWakesAWaitingCall() {
        fillCapOfOne(waitingASecond()).success();
        Permit running = breaker.acquire();
        CompletableFuture<String> call = send("next");

        running.success();

        assertThat(call).isCompletedWithValue("next");
    }

    @Test
    void aKeyIsNotDroppedWhileWorkWaitsForIt() {
        breaker = breaker(CircuitBreakerConfig.builder().maxKeys(1));
        CircuitBreaker key = registry.get("shop", "a");
        key.holdOpen(Duration.ofSeconds(5), "pause");
        CompletableFuture<String> call = WORK.execute(() -> key.executeAsync(() -> completedFuture("sent")));

        registry.get("shop", "b");

        assertThat(registry.getKeys("shop")).containsOnlyKeys("a");
        ticker.advance(Duration.ofSeconds(5));
        assertThat(call).isCompletedWithValue("sent");
        key.forceClose();
        registry.get("shop", "b");
        assertThat(registry.getKeys("shop")).containsOnlyKeys("b");
    }

    @Test
    void aCancelledCallGivesUpItsPlace() {
        Permit running = fillCapOfOne(waitingASecond());
        send("gone").cancel(true);
        assertThat(breaker.snapshot().waiting()).isZero();

        running.success();

        assertThat(order).isEmpty();
        assertThat(breaker.snapshot().running()).hasValue(0);
    }

    @Test
    @Tag("slow")
    void theQueueHasALimitAndDrainsWithoutRecursion() {
        Permit running = fillCapOfOne(waitingASecond());
        List<CompletableFuture<Integer>> calls = IntStream.range(0, WaitQueue.MAX_WAITING)
                .mapToObj(i -> breaker.executeAsync(() -> completedFuture(i)))
                .toList();
        assertThat(send("one more")).isCompletedExceptionally();

        running.success();

        assertThat(calls).allMatch(call -> call.isDone() && !call.isCompletedExceptionally());
    }

    @Test
    void backgroundWorkWaitsOutAnOpenBreaker() throws Exception {
        Fixture.open(breaker);
        var task = startWaiting(() -> WORK.execute(() -> breaker.execute(() -> "sent", () -> "refused")));

        ticker.advance(Duration.ofSeconds(30));

        assertThat(task.get()).isEqualTo("sent");
    }

    @Test
    void aRepeatedCommandMovesTheEndOfTheWait() throws Exception {
        breaker.holdOpen(Duration.ofSeconds(50), "long");
        var task = startWaiting(() -> WORK.execute(() -> breaker.execute(() -> "sent")));

        breaker.holdOpen(Duration.ofSeconds(5), "short");
        ticker.advance(Duration.ofSeconds(5));

        assertThat(task.get()).isEqualTo("sent");
    }

    @Test
    void andIsThenRefusedAsUsual() throws Exception {
        breaker.forceOpen();
        var task = startWaiting(() -> WORK.execute(() -> breaker.execute(() -> "sent", () -> "refused")));

        ticker.advance(MINUTE);

        assertThat(task.get()).isEqualTo("refused");
    }

    @Test
    void aCommandToItsNameWakesAKeysWork() throws Exception {
        breaker.forceOpen();
        var task =
                startWaiting(() -> WORK.execute(() -> registry.get("shop", "a").execute(() -> "sent")));

        breaker.forceClose();

        assertThat(task.get()).isEqualTo("sent");
    }

    @Test
    void anInterruptEndsTheWaitWithNoFallbackAtAnyLevel() {
        breaker.forceOpen();
        var task = startWaiting(() -> WORK.execute(() -> registry.get("outer")
                .execute(() -> breaker.execute(() -> "sent", () -> "refused"), cause -> "caught")));

        thread.interrupt();

        assertThatThrownBy(task::get).hasCauseInstanceOf(CircuitBreakerException.class);
    }

    @Test
    void soDoesAShutdown() {
        Shutdown shutdown = new Shutdown();
        breaker.forceOpen();
        var task = startWaiting(() ->
                new Work(MINUTE.toNanos(), false, shutdown).run(() -> breaker.execute(() -> "sent", () -> "refused")));

        shutdown.begin();

        assertThatThrownBy(task::get).hasCauseInstanceOf(CircuitBreakerException.class);
    }

    @Test
    void anEnclosingCallsTimeoutEndsTheWaitAndHasItsFallback() throws Exception {
        CircuitBreaker outer = CircuitBreaker.of(
                "outer",
                CircuitBreakerConfig.builder()
                        .callTimeout(Duration.ofSeconds(2))
                        .build(),
                ticker);
        breaker.forceOpen();
        var task = startWaiting(() -> WORK.execute(() -> outer.execute(
                () -> breaker.execute(() -> "sent"), cause -> cause.getClass().getSimpleName())));

        ticker.advance(Duration.ofSeconds(2));

        assertThat(task.get()).isEqualTo("CallTimeoutException");
    }

    @Test
    void aNestedCallWaitsInItsOuterCallsSlot() throws Exception {
        breaker = breaker(CircuitBreakerConfig.builder().maxConcurrentCalls(1));
        var task = startWaiting(() -> WORK.execute(() -> breaker.execute(() -> {
            breaker.holdOpen(Duration.ofSeconds(5), "pause");
            return breaker.execute(() -> "sent");
        })));

        ticker.advance(Duration.ofSeconds(5));

        assertThat(task.get()).isEqualTo("sent");
    }

    @Test
    void backgroundWorkLeavesASlotForOthers() {
        breaker = breaker(CircuitBreakerConfig.builder().maxConcurrentCalls(10));
        List<CompletableFuture<String>> batch = new ArrayList<>();
        for (int i = 0; i < 20; i++) {
            batch.add(WORK.execute(() -> breaker.executeAsync(CompletableFuture<String>::new)));
        }

        assertThat(breaker.snapshot().running()).hasValue(9);
        assertThat(breaker.execute(() -> "customer")).isEqualTo("customer");
        batch.forEach(call -> call.cancel(true));
    }

    @Test
    void nothingWaitsInObserveMode() {
        breaker = breaker(CircuitBreakerConfig.builder().mode(CircuitBreakerConfig.Mode.OBSERVE));
        Fixture.open(breaker);

        assertThat(WORK.execute(() -> breaker.execute(() -> "sent"))).isEqualTo("sent");
    }

    @Test
    void repeatedWorkRunsAgainWithItsNextPermit() throws Exception {
        breaker = breaker(CircuitBreakerConfig.builder().failureThreshold(1));
        var task = startWaiting(() -> WORK.repeating().execute(() -> breaker.execute(() -> failing(1))));
        assertThat(tries).hasValue(1);

        ticker.advance(Duration.ofSeconds(30));

        assertThat(task.get()).isEqualTo("done");
        assertThat(breaker.snapshot().ignored()).isZero();
    }

    @Test
    void itsLastFailureReachesTheCallerWhenItsTimeIsUp() {
        breaker = breaker(CircuitBreakerConfig.builder().failureThreshold(1).openTimeout(Duration.ofHours(1)));
        var task = startWaiting(() -> WORK.repeating().execute(() -> breaker.execute(() -> failing(9))));

        ticker.advance(MINUTE);

        assertThatThrownBy(task::get).hasCauseInstanceOf(IOException.class);
    }

    @Test
    void anyOtherExceptionGoesStraightToTheCaller() {
        assertThatThrownBy(() -> WORK.repeating().run(() -> {
                    assertThatThrownBy(() -> breaker.execute(() -> failing(9)));
                    throw new IllegalArgumentException();
                }))
                .isInstanceOf(IllegalArgumentException.class);
        assertThatThrownBy(() -> WORK.run(() -> breaker.execute(() -> failing(9))))
                .isInstanceOf(IOException.class);

        assertThat(tries).hasValue(2);
    }

    @Test
    void workThatFailsWhileOtherCallsSucceedIsGivenUp() {
        assertThatThrownBy(() -> WORK.repeating().run(() -> {
                    breaker.execute(() -> "another");
                    breaker.execute(() -> failing(99));
                }))
                .isInstanceOf(IOException.class);

        assertThat(tries).hasValue(5);
        assertThat(breaker.getState()).isEqualTo(CLOSED);
    }

    @Test
    void aRefusalInATransactionUnwindsToWorkThatRepeatsAndIsUsualOtherwise() throws Exception {
        ThreadLocal<Boolean> transaction = ThreadLocal.withInitial(() -> false);
        onThreads(transaction::get, () -> false);
        CircuitBreaker.Call<String, RuntimeException> transactional = () -> {
            tries.incrementAndGet();
            transaction.set(true);
            try {
                return breaker.execute(() -> "sent", () -> "refused");
            } finally {
                transaction.set(false);
            }
        };
        Fixture.open(breaker);
        assertThat(WORK.execute(transactional)).isEqualTo("refused");

        var task = startWaiting(() -> WORK.repeating().execute(transactional));
        ticker.advance(Duration.ofSeconds(30));

        assertThat(task.get()).isEqualTo("sent");
        assertThat(tries).hasValue(3);
    }

    @Test
    void anExceptionOfTheWorksOwnAfterABadValueIsNotRepeated() {
        breaker = breaker(CircuitBreakerConfig.builder().recordResult("bad"::equals));

        assertThatThrownBy(() -> WORK.repeating().run(() -> {
                    breaker.execute(() -> "bad");
                    tries.incrementAndGet();
                    throw new IllegalStateException();
                }))
                .isInstanceOf(IllegalStateException.class);
        assertThat(tries).hasValue(1);
    }

    @Test
    void aTimeoutIsRepeatedAndOuterWorkSeesInnerTrouble() throws Exception {
        breaker = breaker(CircuitBreakerConfig.builder().callTimeout(Duration.ofSeconds(1)));

        String result = WORK.repeating()
                .execute(() -> WORK.execute(() -> breaker.execute(() -> {
                    if (tries.incrementAndGet() == 1) {
                        ticker.advance(Duration.ofSeconds(1));
                        throw new InterruptedException();
                    }
                    return "done";
                })));

        assertThat(result).isEqualTo("done");
    }

    @Test
    void nothingIsReservedBetweenTries() throws Exception {
        breaker = breaker(CircuitBreakerConfig.builder().maxConcurrentCalls(1));

        String result = WORK.repeating()
                .execute(() -> tries.get() > 0
                        ? registry.get("other").execute(() -> "elsewhere")
                        : breaker.execute(() -> failing(1)));

        assertThat(result).isEqualTo("elsewhere");
        assertThat(breaker.snapshot().running()).hasValue(0);
        assertThat(breaker.snapshot().ignored()).isZero();
    }

    @Test
    void anInterruptOrAShutdownEndsTheRepeating() {
        Thread.currentThread().interrupt();
        assertThatThrownBy(() -> WORK.repeating().execute(() -> breaker.execute(() -> failing(9))))
                .isInstanceOf(IOException.class);
        assertThat(Thread.interrupted()).isTrue();

        Shutdown shutdown = new Shutdown();
        shutdown.begin();
        assertThatThrownBy(
                        () -> new Work(MINUTE.toNanos(), true, shutdown).run(() -> breaker.execute(() -> failing(9))))
                .isInstanceOf(IOException.class);
        assertThat(tries).hasValue(2);
    }

    @Test
    void unwoundWorkIsRefusedWithNoFallbackOnceItsTimeIsUp() {
        ThreadLocal<Boolean> transaction = ThreadLocal.withInitial(() -> false);
        onThreads(transaction::get, () -> false);
        breaker.forceOpen();
        var task = startWaiting(() -> WORK.repeating()
                .execute(() -> WORK.execute(() -> {
                    transaction.set(true);
                    try {
                        return breaker.execute(() -> "sent", () -> "refused");
                    } finally {
                        transaction.set(false);
                    }
                })));
        ticker.advance(MINUTE);
        assertThatThrownBy(task::get).hasCauseInstanceOf(CircuitBreakerException.class);
    }

    @Test
    void newSettingsWakeAKeysWaitingCallsAndItIsNotDroppedMeanwhile() {
        breaker = breaker(waitingASecond().maxConcurrentCalls(1).maxKeys(1));
        CircuitBreaker key = registry.get("shop", "a");
        key.acquire();
        CompletableFuture<String> call = key.executeAsync(() -> completedFuture("sent"));

        breaker.reconfigure(waitingASecond().maxConcurrentCalls(2).build());

        assertThat(call).isCompletedWithValue("sent");
    }

    @Test
    void aStoppedRegistryAnnouncesNothingByItself() {
        Fixture.open(breaker);
        Fixture.open(registry.get("shop", "a"));
        Fixture.stop(registry);
        registry.get("shop", "a").holdOpen(Duration.ofSeconds(1), "late");

        ticker.advance(MINUTE);

        assertThat(heard).containsExactly(OPEN, OPEN);
    }

    @Test
    @Tag("slow")
    void aBatchLosesNoItemToASecondOfErrors() throws Exception {
        CircuitBreaker real = CircuitBreaker.of("shop", CircuitBreakerConfig.adaptive());
        AtomicInteger taken = new AtomicInteger();
        AtomicInteger done = new AtomicInteger();
        long errorsUntil = System.nanoTime() + 1_000_000_000;

        Fixture.together(16, () -> {
            while (taken.incrementAndGet() <= 100_000) {
                WORK.repeating()
                        .run(() -> real.run(() -> {
                            if (System.nanoTime() - errorsUntil < 0) {
                                throw new IOException();
                            }
                            done.incrementAndGet();
                        }));
            }
            return null;
        });

        assertThat(done).hasValue(100_000);
    }

    @Test
    void anEventLoopIsNeverBlocked() {
        onThreads(() -> false, () -> true);
        Permit running = fillCapOfOne(waitingASecond());

        assertThat(breaker.execute(() -> "sent", () -> "refused")).isEqualTo("refused");
        CompletableFuture<String> future = send("waits");
        running.success();
        assertThat(future).isCompletedWithValue("waits");
    }

    @Test
    void theEndOfAWaitOrAHoldIsAnnouncedWithNoCallOrRead() {
        Fixture.open(breaker);
        ticker.advance(Duration.ofSeconds(29));
        assertThat(heard).containsExactly(OPEN);
        ticker.advance(Duration.ofSeconds(1));
        assertThat(heard).containsExactly(OPEN, HALF_OPEN);

        heard.clear();
        breaker.holdOpen(MINUTE, "restart");
        ticker.advance(MINUTE);
        assertThat(heard).containsExactly(OPEN, HALF_OPEN);
    }

    @Test
    void anAdaptiveBreakerIsProbedByItsWaitingWorkAlone() {
        breaker = Fixture.open(breaker(CircuitBreakerConfig.builder().adaptive()));
        CompletableFuture<String> call = WORK.execute(() -> send("probe"));

        ticker.advance(Duration.ofSeconds(1));

        assertThat(call).isCompletedWithValue("probe");
    }

    @Test
    void aBreakerThatIsForcedOpenBetweenTwoTriesStopsTheSecond() throws Exception {
        var task = startWaiting(() -> WORK.repeating().execute(() -> {
            if (tries.get() == 1) {
                ticker.advance(Duration.ofSeconds(10));
                breaker.forceOpen();
            }
            return breaker.execute(() -> failing(1));
        }));
        assertThat(tries).hasValue(1);
        breaker.forceClose();
        assertThat(task.get()).isEqualTo("done");
    }

    @Test
    void aLearnedLimitStaysForAsLongAsWorkWaitsBehindIt() {
        breaker = Fixture.open(breaker(CircuitBreakerConfig.builder().adaptive()));
        ticker.advance(Duration.ofSeconds(2));
        breaker.run(() -> {});
        List<CompletableFuture<String>> batch = Stream.generate(
                        () -> WORK.execute(() -> breaker.executeAsync(CompletableFuture<String>::new)))
                .limit(100)
                .toList();
        ticker.advance(Duration.ofSeconds(10));

        assertThat(breaker.getState()).isEqualTo(HALF_OPEN);
        assertThat(breaker.snapshot().waiting()).isGreaterThan(80);
        batch.forEach(call -> call.cancel(true));
    }
}
