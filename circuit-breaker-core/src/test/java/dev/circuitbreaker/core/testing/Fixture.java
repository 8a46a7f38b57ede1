package dev.circuitbreaker.core.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.core.CircuitBreakerFactory;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.Permit;
import dev.circuitbreaker.core.StateChange;
import dev.circuitbreaker.core.engine.Gate;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** A fake clock, a record of announcements, and short ways to drive a breaker. */
public abstract class Fixture {
    public final FakeTicker clock = new FakeTicker();
    public final List<StateChange> changes = new CopyOnWriteArrayList<>();

    public static CircuitBreakerConfig.Builder config() {
        return CircuitBreakerConfig.builder();
    }

    protected CircuitBreakerFactory.Builder factory(CircuitBreakerConfig.Builder config) {
        return CircuitBreakerFactory.builder()
                .defaults(config.build())
                .ticker(clock)
                .listener(changes::add);
    }

    protected CircuitBreaker breaker(CircuitBreakerConfig.Builder config) {
        return factory(config).build().create("shop");
    }

    /** Opens the breaker with failures, and waits out the default open timeout. */
    protected CircuitBreaker halfOpen(CircuitBreaker breaker) {
        open(breaker);
        clock.seconds(30);
        return breaker;
    }

    public static CircuitBreaker open(CircuitBreaker breaker) {
        for (int i = 0; i < 1000 && breaker.getState() != CircuitState.OPEN; i++) {
            fail(breaker, 1);
        }
        assertThat(breaker.getState()).isEqualTo(CircuitState.OPEN);
        return breaker;
    }

    /** Takes an adaptive breaker through an outage, until it has a learned limit and no call in flight. */
    protected CircuitBreaker limited(CircuitBreaker breaker) {
        clock.advance(retryAfter(open(breaker)));
        for (int i = 0; i < 100 && breaker.snapshot().limit().isEmpty(); i++) {
            succeedIn(breaker, 10);
        }
        assertThat(breaker.snapshot().limit()).isPresent();
        return breaker;
    }

    /** Makes healthy calls until it closes. */
    protected void close(CircuitBreaker breaker) {
        for (int i = 0; i < 1000 && breaker.getState() != CircuitState.CLOSED; i++) {
            succeedIn(breaker, 10);
            clock.millis(100);
        }
        assertThat(breaker.getState()).isEqualTo(CircuitState.CLOSED);
    }

    protected void succeedIn(CircuitBreaker breaker, long millis) {
        breaker.run(() -> clock.millis(millis));
    }

    public static void assertSlots(CircuitBreaker breaker, int running, int limit) {
        assertThat(breaker.snapshot().running()).as("running").hasValue(running);
        assertThat(breaker.snapshot().limit()).as("limit").hasValue(limit);
    }

    public static void assertNoLimit(CircuitBreaker breaker) {
        assertThat(breaker.snapshot().running()).isEmpty();
        assertThat(breaker.snapshot().limit()).isEmpty();
    }

    public static void assertRefuses(CircuitBreaker breaker, CircuitBreakerException.Kind kind, CircuitState state) {
        assertThatThrownBy(breaker::acquire).isInstanceOfSatisfying(CircuitBreakerException.class, refusal -> {
            assertThat(refusal.getKind()).isEqualTo(kind);
            assertThat(refusal.getState()).isEqualTo(state);
        });
    }

    public static void fail(CircuitBreaker breaker, int times) {
        for (int i = 0; i < times; i++) {
            breaker.tryAcquire().failure(new IOException("secret"));
        }
    }

    public static void succeed(CircuitBreaker breaker, int times) {
        for (int i = 0; i < times; i++) {
            breaker.execute(() -> "ok");
        }
    }

    public static <X extends Throwable> CircuitBreaker.Call<String, X> throwing(X thrown) {
        return () -> {
            throw thrown;
        };
    }

    public static void callThrowing(CircuitBreaker breaker, Throwable thrown) {
        assertThatThrownBy(() -> breaker.execute(throwing(thrown))).isSameAs(thrown);
    }

    public static List<Permit> acquire(CircuitBreaker breaker, int permits) {
        return Stream.generate(breaker::tryAcquire)
                .limit(permits)
                .map(Objects::requireNonNull)
                .toList();
    }

    public static Duration retryAfter(CircuitBreaker breaker) {
        return breaker.snapshot().retryAfter().orElseThrow();
    }

    protected List<CircuitState> announced() {
        return changes.stream().map(StateChange::to).toList();
    }

    /** An overload goes straight to half-open. */
    protected void assertOnlyTheUsualTransitions() {
        assertThat(changes.stream().map(change -> change.from() + " " + change.to()))
                .isSubsetOf("CLOSED OPEN", "CLOSED HALF_OPEN", "OPEN HALF_OPEN", "HALF_OPEN OPEN", "HALF_OPEN CLOSED");
    }

    /** Runs the task on many threads that start together, and returns their results. */
    public static <T> List<T> together(int threads, Callable<T> task) throws Exception {
        CyclicBarrier start = new CyclicBarrier(threads);
        Callable<T> gated = () -> {
            start.await();
            return task.call();
        };
        ExecutorService pool = Executors.newFixedThreadPool(threads);
        try {
            List<T> results = new ArrayList<>();
            for (Future<T> result : pool.invokeAll(Collections.nCopies(threads, gated), 1, TimeUnit.MINUTES)) {
                results.add(result.get());
            }
            return results;
        } finally {
            pool.shutdownNow();
        }
    }

    public static CircuitBreaker keyed(CircuitBreaker breaker, String key) {
        return (CircuitBreaker) Gate.of(breaker).service().keys().get(key).handle();
    }

    public static void stop(CircuitBreakerRegistry registry) {
        registry.getAll().forEach(breaker -> Gate.of(breaker).service().stop());
    }
}
