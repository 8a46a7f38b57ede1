package dev.circuitbreaker.core;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.logging.Level;
import java.util.logging.Logger;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.RandomDistribution;
import net.jqwik.api.Tuple;
import net.jqwik.api.lifecycle.AfterProperty;
import net.jqwik.api.lifecycle.BeforeProperty;

/** Random sequences of calls, ticks, commands and new settings. */
class BreakerModelTest {
    private static final Logger LOG = Logger.getLogger(CircuitBreaker.class.getName());
    private static final List<Outcome> OUTCOMES = List.of(Outcome.SUCCESS, Outcome.FAILURE, Outcome.IGNORED);

    enum Kind {
        SUCCEED,
        FAIL,
        START,
        END,
        TICK,
        READ,
        OPEN,
        CLOSE,
        RECONFIGURE
    }

    /** The number picks whatever the kind leaves open. */
    record Step(Kind kind, int number) {}

    @Provide
    Arbitrary<List<Step>> steps() {
        Arbitrary<Kind> kinds = Arbitraries.frequency(
                Tuple.of(10, Kind.SUCCEED),
                Tuple.of(8, Kind.FAIL),
                Tuple.of(6, Kind.START),
                Tuple.of(5, Kind.END),
                Tuple.of(6, Kind.TICK),
                Tuple.of(3, Kind.READ),
                Tuple.of(1, Kind.OPEN),
                Tuple.of(1, Kind.CLOSE),
                Tuple.of(2, Kind.RECONFIGURE));
        return Combinators.combine(kinds, Arbitraries.integers().between(0, 9999))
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
        Run run = new Run(BreakerModelTest::fixedRule, steps.get(0).number, true);
        steps.forEach(run::take);
        run.read();
        assertThat(run.announced()).isEqualTo(run.reference.announced);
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

    /** A breaker and the reference, side by side. */
    private static final class Run extends Fixture {
        private record Running(Permit permit, ReferenceBreaker.Call call) {}

        private final Function<Random, CircuitBreakerConfig.Builder> settings;
        private final boolean compares;
        private final CircuitBreaker breaker;
        private final ReferenceBreaker reference;
        private final List<Running> running = new ArrayList<>();

        Run(Function<Random, CircuitBreakerConfig.Builder> settings, int seed, boolean compares) {
            this.settings = settings;
            this.compares = compares;
            breaker = breaker(settings.apply(new Random(seed)));
            reference = new ReferenceBreaker(breaker.getConfig());
        }

        void take(Step step) {
            int seconds = step.number % 5;
            switch (step.kind) {
                case SUCCEED -> call(() -> "ok", Outcome.SUCCESS);
                case FAIL -> call(throwing(new IllegalStateException()), Outcome.FAILURE);
                case START -> start();
                case END -> end(step.number / 3, OUTCOMES.get(step.number % 3));
                case TICK -> {
                    clock.seconds(seconds);
                    reference.tick(seconds);
                }
                case READ -> read();
                case OPEN -> command(CircuitState.OPEN, seconds);
                case CLOSE -> command(CircuitState.CLOSED, seconds);
                case RECONFIGURE -> {
                    breaker.reconfigure(settings.apply(new Random(step.number)).build());
                    reference.reconfigure(breaker.getConfig());
                }
            }
        }

        private void call(CircuitBreaker.Call<String, RuntimeException> operation, Outcome outcome) {
            String answer = breaker.execute(operation, e -> e instanceof CircuitBreakerException ? null : "failed");
            ReferenceBreaker.Call call = reference.start();
            compare(answer != null, call != null);
            if (call != null) {
                reference.end(call, outcome);
            }
        }

        private void start() {
            Running started = new Running(breaker.tryAcquire(), reference.start());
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
            if (ended.call != null) {
                reference.end(ended.call, outcome);
            }
        }

        private void command(CircuitState state, int seconds) {
            breaker.apply(new Command(state, seconds == 0 ? null : Duration.ofSeconds(seconds), null, null));
            reference.command(state, seconds);
        }

        void read() {
            compare(breaker.canExecute(), reference.canExecute());
            CircuitBreakerSnapshot seen = breaker.snapshot();
            compare(List.of(seen.state(), seen.forced()), List.of(reference.state, reference.held));
            compare(
                    List.of(seen.successes(), seen.failures(), seen.ignored(), seen.rejected(), seen.wouldReject()),
                    List.of(
                            reference.successes,
                            reference.failures,
                            reference.ignored,
                            reference.rejected,
                            reference.wouldReject));
        }

        private void compare(Object actual, Object expected) {
            if (compares) {
                assertThat(actual).isEqualTo(expected);
            }
        }
    }
}
