package dev.circuitbreaker.core.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.core.CircuitBreakerSnapshot;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.Command;
import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.Permit;
import dev.circuitbreaker.core.StateChange;
import dev.circuitbreaker.core.testing.Fixture;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.logging.Level;
import java.util.logging.Logger;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.RandomDistribution;
import net.jqwik.api.Tag;
import net.jqwik.api.Tuple;
import net.jqwik.api.lifecycle.AfterProperty;
import net.jqwik.api.lifecycle.BeforeProperty;

/** Random sequences of calls, ticks, commands and new settings, over a name and two of its keys. */
@Tag("model")
class BreakerModelTest {
    private static final Logger LOG = Logger.getLogger(CircuitBreaker.class.getName());
    private static final List<Outcome> OUTCOMES = List.of(Outcome.SUCCESS, Outcome.FAILURE, Outcome.IGNORED);

    enum Kind {
        SUCCEED,
        FAIL,
        NEST,
        START,
        END,
        TICK,
        READ,
        OPEN,
        CLOSE,
        RECONFIGURE
    }

    /** The number picks whatever the kind leaves open. */
    record Step(Kind kind, int number, int target) {}

    @Provide
    Arbitrary<List<Step>> steps() {
        Arbitrary<Kind> kinds = Arbitraries.frequency(
                Tuple.of(10, Kind.SUCCEED),
                Tuple.of(8, Kind.FAIL),
                Tuple.of(4, Kind.NEST),
                Tuple.of(6, Kind.START),
                Tuple.of(5, Kind.END),
                Tuple.of(6, Kind.TICK),
                Tuple.of(3, Kind.READ),
                Tuple.of(1, Kind.OPEN),
                Tuple.of(1, Kind.CLOSE),
                Tuple.of(2, Kind.RECONFIGURE));
        return Combinators.combine(
                        kinds,
                        Arbitraries.integers().between(0, 9999).withDistribution(RandomDistribution.uniform()),
                        Arbitraries.integers().between(0, 2))
                .as(Step::new)
                .list()
                .ofMinSize(1)
                .ofMaxSize(200)
                .withSizeDistribution(RandomDistribution.uniform());
    }

    @BeforeProperty
    void silence() {
        LOG.setLevel(Level.OFF);
    }

    @AfterProperty
    void restore() {
        LOG.setLevel(null);
    }

    private static CircuitBreakerConfig.Builder fixedRule(Random random) {
        CircuitBreakerConfig.Builder config = Fixture.config()
                .successThreshold(random.nextInt(1, 4))
                .halfOpenMaxAttempts(random.nextInt(1, 4))
                .openTimeout(Duration.ofSeconds(random.nextInt(1, 6)))
                .mode(random.nextInt(6) == 0 ? CircuitBreakerConfig.Mode.OBSERVE : CircuitBreakerConfig.Mode.ENFORCE);
        return random.nextBoolean()
                ? config.failureThreshold(random.nextInt(1, 5))
                : config.failureRateThreshold(25 * random.nextInt(1, 5))
                        .windowCalls(random.nextInt(3, 5))
                        .minimumCalls(random.nextInt(1, 4));
    }

    /**
     * Adds time windows, back-off and slow calls, at sizes where buckets, batches and jitter do not show at whole seconds.
     * A probe becomes slow before it loses its slot.
     */
    private static CircuitBreakerConfig.Builder timedRule(Random random, int slowSeconds) {
        int wait = random.nextInt(slowSeconds + 1, 6);
        CircuitBreakerConfig.Builder config = fixedRule(random).openTimeout(Duration.ofSeconds(wait));
        if (random.nextBoolean()) {
            config.windowDuration(Duration.ofSeconds(10L * random.nextInt(1, 3)));
        }
        if (random.nextBoolean()) {
            config.maxOpenTimeout(Duration.ofSeconds(random.nextInt(wait, 6)));
        }
        return slowSeconds == 0 ? config : config.slowCallThreshold(Duration.ofSeconds(slowSeconds));
    }

    private static Run timedRun(List<Step> steps, boolean compares) {
        int seed = steps.get(0).number;
        return new Run(random -> timedRule(random, Math.max(0, seed % 4 - 1)), seed, compares);
    }

    private static CircuitBreakerConfig.Builder anyRule(Random random) {
        CircuitBreakerConfig.Builder config = fixedRule(random);
        List<Runnable> extras = List.of(
                config::adaptive,
                () -> config.windowDuration(Duration.ofSeconds(random.nextInt(1, 20))),
                () -> config.slowCallThreshold(Duration.ofSeconds(random.nextInt(1, 4))),
                () -> config.maxOpenTimeout(Duration.ofSeconds(random.nextInt(6, 60))));
        extras.stream().filter(extra -> random.nextInt(3) == 0).forEach(Runnable::run);
        return config;
    }

    @Property(seed = "3", tries = 1000)
    void itDoesWhatTheReferenceDoes(@ForAll("steps") List<Step> steps) {
        Run run = timedRun(steps, true);
        steps.forEach(run::take);
        for (Pair pair : run.pairs) {
            run.read(pair);
            assertThat(run.changes.stream()
                            .filter(change -> change.key().equals(Optional.ofNullable(pair.key)))
                            .map(StateChange::to)
                            .toList())
                    .isEqualTo(pair.reference.announced);
        }
    }

    @Property(seed = "5", tries = 500)
    void readsChangeNoLaterState(@ForAll("steps") List<Step> steps, @ForAll long moments) {
        assertReadsChangeNothing(timedRun(steps, false), timedRun(steps, false), steps, moments);
    }

    /** Mixed settings seldom stay closed for long enough that expiry alone lifts the rate over the threshold. */
    @Property(seed = "6", tries = 300)
    void readsHideNoExpiryFromATimeWindow(@ForAll("steps") List<Step> steps, @ForAll long moments) {
        Function<Random, CircuitBreakerConfig.Builder> settings = random -> Fixture.config()
                .failureRateThreshold(60)
                .windowDuration(Duration.ofSeconds(5))
                .minimumCalls(3)
                .openTimeout(Duration.ofSeconds(1))
                .successThreshold(1);
        assertReadsChangeNothing(
                new Run(settings, 0, true),
                new Run(settings, 0, true),
                steps.stream()
                        .filter(step -> step.kind != Kind.RECONFIGURE && step.kind != Kind.OPEN)
                        .toList(),
                moments);
    }

    private static void assertReadsChangeNothing(Run watched, Run alone, List<Step> steps, long moments) {
        Random random = new Random(moments);
        for (Step step : steps) {
            watched.take(step);
            if (step.kind != Kind.READ) {
                alone.take(step);
            }
            if (random.nextBoolean()) {
                watched.read(watched.pairs.get(random.nextInt(watched.inUse)));
            }
        }
        assertThat(watched.admitted).isEqualTo(alone.admitted);
        assertThat(watched.states()).isEqualTo(alone.states());
    }

    @Property(seed = "4", tries = 500)
    void whateverCameBeforeHealthyCallsAndTimeCloseIt(@ForAll("steps") List<Step> steps) {
        Run run = new Run(BreakerModelTest::anyRule, steps.get(0).number, false);
        steps.forEach(run::take);
        if (run.breaker.snapshot().forced()) {
            run.breaker.holdOpen(Duration.ofSeconds(1), "ends by itself");
        }
        // Calls still in flight never report. The longest wait is the adaptive rule's two minutes.
        for (int second = 0; second < 300; second++) {
            run.clock.seconds(1);
            run.breaker.execute(() -> "ok", () -> "refused");
            assertThat(second < 200 || run.breaker.getState() == CircuitState.CLOSED)
                    .as("closed at %d s", second)
                    .isTrue();
        }
    }

    /** A breaker and its reference. The name's own has no key. */
    private record Pair(String key, CircuitBreaker breaker, ReferenceBreaker reference) {}

    /** Breakers and their references, side by side. */
    private static final class Run extends Fixture {
        private record Running(Permit permit, ReferenceBreaker reference, ReferenceBreaker.Call call) {}

        private final Function<Random, CircuitBreakerConfig.Builder> settings;
        private final boolean compares;
        private final CircuitBreaker breaker;
        private final List<Pair> pairs = new ArrayList<>();
        private final List<Running> running = new ArrayList<>();
        private final List<Boolean> admitted = new ArrayList<>();

        /** How many of the pairs get calls. With fewer, each goes through more states. */
        private final int inUse;

        Run(Function<Random, CircuitBreakerConfig.Builder> settings, int seed, boolean compares) {
            this.settings = settings;
            this.compares = compares;
            inUse = 1 + seed % 3;
            var registry = new CircuitBreakerRegistry(
                    factory(settings.apply(new Random(seed))).build());
            breaker = registry.get("shop");
            // Alarms follow real time, and on a busy machine would deliver changes from another thread.
            Fixture.stop(registry);
            ReferenceBreaker name = new ReferenceBreaker(breaker.getConfig(), null);
            pairs.add(new Pair(null, breaker, name));
            for (String key : List.of("a", "b")) {
                pairs.add(new Pair(key, registry.get("shop", key), new ReferenceBreaker(breaker.getConfig(), name)));
            }
        }

        void take(Step step) {
            int seconds = step.number % 5;
            Pair pair = pairs.get(step.target % inUse);
            switch (step.kind) {
                case SUCCEED -> call(pair, null, false, call -> {});
                case FAIL -> call(pair, null, true, call -> {});
                case NEST ->
                    call(
                            pair,
                            null,
                            step.number % 5 == 0,
                            outer -> call(pair, outer, step.number % 3 == 0, call -> {}));
                case START -> start(pair);
                case END -> end(step.number / 3, OUTCOMES.get(step.number % 3));
                case TICK -> {
                    clock.seconds(seconds);
                    pairs.forEach(each -> each.reference.tick(seconds));
                }
                case READ -> read(pair);
                case OPEN -> command(pair, CircuitState.OPEN, seconds);
                case CLOSE -> command(pair, CircuitState.CLOSED, seconds);
                case RECONFIGURE -> {
                    catchUp();
                    breaker.reconfigure(settings.apply(new Random(step.number)).build());
                    pairs.forEach(each -> each.reference.reconfigure(breaker.getConfig()));
                }
            }
        }

        /** An idle key follows only its name's latest revision, and the reference follows each. */
        private void catchUp() {
            pairs.forEach(pair -> pair.breaker.getState());
        }

        List<CircuitState> states() {
            return pairs.stream().map(pair -> pair.breaker.getState()).toList();
        }

        private void call(
                Pair pair, ReferenceBreaker.Call outer, boolean fails, Consumer<ReferenceBreaker.Call> inside) {
            ReferenceBreaker.Call call = pair.reference.start(outer);
            String answer = pair.breaker.execute(
                    () -> {
                        inside.accept(call);
                        if (fails) {
                            throw new IllegalStateException();
                        }
                        return "ok";
                    },
                    e -> e instanceof CircuitBreakerException ? null : "failed");
            admitted.add(answer != null);
            compare(answer != null, call != null);
            pair.reference.end(call, fails ? Outcome.FAILURE : Outcome.SUCCESS);
        }

        private void start(Pair pair) {
            Running started = new Running(pair.breaker.tryAcquire(), pair.reference, pair.reference.start(null));
            admitted.add(started.permit != null);
            compare(started.permit != null, started.call != null);
            if (started.permit != null) {
                running.add(started);
            }
        }

        private void end(int which, Outcome outcome) {
            if (running.isEmpty()) {
                return;
            }
            Running ended = running.remove(which % running.size());
            if (outcome == Outcome.SUCCESS) {
                ended.permit.success();
            } else if (outcome == Outcome.FAILURE) {
                ended.permit.failure(new IOException());
            } else {
                ended.permit.ignore();
            }
            ended.reference.end(ended.call, outcome);
        }

        private void command(Pair pair, CircuitState state, int seconds) {
            if (pair.key == null) {
                catchUp();
            }
            pair.breaker.apply(new Command(state, seconds == 0 ? null : Duration.ofSeconds(seconds), null, null));
            (pair.key == null ? pairs : List.of(pair)).forEach(each -> each.reference.command(state, seconds));
        }

        void read(Pair pair) {
            compare(pair.breaker.canExecute(), pair.reference.canExecute());
            CircuitBreakerSnapshot seen = pair.breaker.snapshot();
            compare(List.of(seen.state(), seen.forced()), List.of(pair.reference.state, pair.reference.held));
            compare(
                    List.of(seen.successes(), seen.ignored(), seen.rejected(), seen.wouldReject()),
                    List.of(
                            total(it -> it.successes),
                            total(it -> it.ignored),
                            total(it -> it.rejected),
                            total(it -> it.wouldReject)));
            // An idle key's slow calls reach the shared totals only when that key is next called or read.
            if (compares && pairs.stream().allMatch(each -> each.reference.failuresAreSettled())) {
                if (breaker.getConfig().slowCallThreshold().isPresent()) {
                    catchUp();
                }
                compare(breaker.snapshot().failures(), total(it -> it.failures));
            }
        }

        private long total(ToLongFunction<ReferenceBreaker> count) {
            return pairs.stream().map(Pair::reference).mapToLong(count).sum();
        }

        private void compare(Object actual, Object expected) {
            if (compares) {
                assertThat(actual).isEqualTo(expected);
            }
        }
    }
}
