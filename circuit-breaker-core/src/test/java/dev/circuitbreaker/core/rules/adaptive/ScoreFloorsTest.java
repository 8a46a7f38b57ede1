package dev.circuitbreaker.core.rules.adaptive;

import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.BackgroundWork;
import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitBreakerFactory;
import dev.circuitbreaker.core.ManualTicker;
import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.OutcomeClassifier;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Seeded troubles, each beside the same calls with no breaker. The floors are a little under today's scores. */
class ScoreFloorsTest {
    private static final BackgroundWork WORK = BackgroundWork.waitingUpTo(Duration.ofSeconds(20));
    private final Exception error = new IOException();
    private final Exception quota = new IOException();

    enum Trouble {
        SURGE,
        SLOW_DISK,
        SLOWER,
        OUTAGE,
        HANG,
        SOME_HANG,
        ERRORS,
        BURSTS,
        COLD_SURGE,
        BATCH_UNDER_CAP,
        BATCH_UNDER_QUOTA,
        BATCH_IN_SURGE
    }

    private record Step(long at, long order, Runnable action) {}

    private final ManualTicker ticker = new ManualTicker();
    private final Queue<Step> steps =
            new PriorityQueue<>(Comparator.comparingLong(Step::at).thenComparingLong(Step::order));
    private final Queue<Runnable> queue = new ArrayDeque<>();
    private Random random;
    private CircuitBreaker breaker;
    private Trouble trouble;
    private double work;
    private double timeout;
    private boolean cancels;
    private int idle;
    private long window;
    private int quotaLeft;
    private long order;
    private int served;

    private int batchDone;

    @ParameterizedTest
    @CsvSource({
        "SURGE,3.5",
        "SLOW_DISK,2.1",
        "SLOWER,0.98",
        "OUTAGE,0.98",
        "HANG,0.98",
        "SOME_HANG,0.75",
        "ERRORS,0.99",
        "BURSTS,0.98",
        "COLD_SURGE,4.5",
        "BATCH_UNDER_CAP,1",
        "BATCH_UNDER_QUOTA,1.15",
        "BATCH_IN_SURGE,3.2"
    })
    void itServesAtLeastThisManyForEachThatIsServedWithNoBreaker(Trouble kind, double floor) {
        double with = 0;
        double without = 0;
        for (int round = 0; round < 6; round++) {
            with += new ScoreFloorsTest().replay(kind, round, CircuitBreakerConfig.Mode.ENFORCE);
            without += new ScoreFloorsTest().replay(kind, round, CircuitBreakerConfig.Mode.OBSERVE);
        }

        assertThat(with / without).isGreaterThan(floor);
    }

    private int replay(Trouble kind, int round, CircuitBreakerConfig.Mode mode) {
        trouble = kind;
        random = new Random((31L * kind.name().hashCode() + round) * 7919);
        idle = 3 + random.nextInt(14);
        work = 0.1 * (1 + random.nextInt(6));
        timeout = work * new double[] {4, 10, 40, 300, 6, 25}[round];
        cancels = round % 3 == 1;
        var config = CircuitBreakerConfig.builder().adaptive().mode(mode);
        if (trouble == Trouble.BATCH_UNDER_CAP) {
            config.maxConcurrentCalls(idle);
        }
        if (round >= 4) {
            config.maxWait(Duration.ofMillis(200));
        }
        if (round == 5) {
            config.callTimeout(Duration.ofMillis((long) (timeout * 900)));
        }
        breaker = CircuitBreakerFactory.builder()
                .defaults(config.build())
                .ticker(ticker)
                .classifier(new OutcomeClassifier() {
                    @Override
                    public Outcome ofException(Throwable thrown) {
                        return thrown == quota ? Outcome.failure(Duration.ofSeconds(round % 3)) : Outcome.FAILURE;
                    }
                })
                .build()
                .create("shop");
        if (trouble == Trouble.SLOWER || trouble == Trouble.BURSTS) {
            idle = 10_000;
        }
        arrive(0.5 * Math.min(idle, 16) / work);
        for (int i = 0; i < 30 && trouble.name().startsWith("BATCH"); i++) {
            after(30, this::nextItem);
        }
        for (Step step = steps.poll(); step != null && step.at < 150e9; step = steps.poll()) {
            // An alarm on the way may have added a step that is past by now.
            ticker.advance(Duration.ofNanos(Math.max(0, step.at - ticker.nanos())));
            step.action.run();
        }
        return served;
    }

    private boolean is(Trouble... kinds) {
        double now = ticker.nanos() / 1e9;
        return (now >= 30 || trouble == Trouble.COLD_SURGE)
                && now < 100
                && List.of(kinds).contains(trouble);
    }

    private void after(double seconds, Runnable action) {
        steps.add(new Step(ticker.nanos() + (long) (seconds * 1e9), order++, action));
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The callback only counts.
    private void arrive(double calm) {
        int together = is(Trouble.BURSTS) ? 60 : 1;
        for (int i = 0; i < together; i++) {
            send().whenComplete((value, thrown) -> {
                served += thrown == null ? 1 : 0;
            });
        }
        double rate = is(Trouble.SURGE, Trouble.COLD_SURGE, Trouble.BATCH_IN_SURGE) ? 4.5 * calm : calm / together;
        after(-StrictMath.log(1 - random.nextDouble()) / rate, () -> arrive(calm));
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The callback only counts and goes on.
    private void nextItem() {
        WORK.execute(this::send).whenComplete((value, thrown) -> {
            batchDone += thrown == null ? 1 : 0;
            after(0.01, this::nextItem);
        });
    }

    private CompletableFuture<String> send() {
        CompletableFuture<CompletableFuture<String>> held = new CompletableFuture<>();
        held.complete(breaker.executeAsync(() -> {
            CompletableFuture<String> answer = new CompletableFuture<>();
            after(timeout, () -> {
                if (cancels) {
                    held.join().cancel(true);
                } else {
                    answer.completeExceptionally(new TimeoutException());
                }
            });
            serve(answer);
            return answer;
        }));
        return held.join();
    }

    private void serve(CompletableFuture<String> answer) {
        double luck = random.nextDouble();
        double takes = work
                * StrictMath.exp(random.nextDouble(-1, 0.7))
                * (is(Trouble.SLOW_DISK) ? 5 : is(Trouble.SLOWER) ? timeout / work / 3 : 1);
        if (ticker.nanos() / 1_000_000_000 != window) {
            window = ticker.nanos() / 1_000_000_000;
            quotaLeft = (int) (8 / work);
        }
        if (is(Trouble.HANG) || (is(Trouble.SOME_HANG) && luck < (cancels ? 0.3 : 0.7))) {
            return;
        }
        if (is(Trouble.BATCH_UNDER_QUOTA) && quotaLeft-- <= 0) {
            after(0.01, () -> answer.completeExceptionally(quota));
        } else if (is(Trouble.OUTAGE) || (is(Trouble.ERRORS, Trouble.BURSTS) && luck < 0.9)) {
            after(cancels ? takes : 0.005, () -> answer.completeExceptionally(error));
        } else {
            queue.add(() -> after(takes, () -> {
                idle++;
                startWork();
                answer.complete("ok");
            }));
            startWork();
        }
    }

    private void startWork() {
        while (idle > 0 && !queue.isEmpty()) {
            idle--;
            queue.remove().run();
        }
    }
}
