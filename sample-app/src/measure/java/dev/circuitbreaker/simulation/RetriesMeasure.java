package dev.circuitbreaker.simulation;

import static java.util.Objects.requireNonNull;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.ManualTicker;
import dev.circuitbreaker.simulation.Service.Reply;
import dev.circuitbreaker.simulation.Service.Request;
import io.github.resilience4j.retry.Retry;
import io.github.resilience4j.retry.RetryConfig;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Requests that fail, and tries for each call, where calls are safe to repeat. */
@SuppressWarnings("StaticAssignmentOfThrowable") // They are never thrown, and a stack trace for each call is slow.
final class RetriesMeasure {
    private static final List<String> HELP = List.of("blip", "stale-pool", "dead-backends", "cold-start");
    private static final List<String> HURT =
            List.of("outage", "quota", "bad-tenant", "greedy-neighbour", "surge", "thrashing");
    private static final Exception ERROR = new IOException();
    private static final Exception TIMEOUT = new SocketTimeoutException();

    private static final List<Contender> CONTENDERS = List.of(
            new Contender("Preset `adaptive`, one try", (sim, timeout) -> new Ours(sim, timeout, 1)),
            new Contender("Preset `adaptive`, `idempotent`", (sim, timeout) -> new Ours(sim, timeout, 3)),
            new Contender(
                    "Resilience4j's retry alone",
                    (sim, timeout) -> new Theirs(sim, Contender.NONE.guards().make(sim, timeout))),
            new Contender(
                    "Its retry around its breaker",
                    (sim, timeout) ->
                            new Theirs(sim, Contender.RESILIENCE4J.guards().make(sim, timeout))));

    private RetriesMeasure() {}

    static void print(Options options) {
        Table.header("Retries", Stream.of("Where they help: failed", "tries", "Where they hurt: failed", "tries"));
        for (Contender contender : CONTENDERS) {
            Table.row(contender.name(), cells(HELP, contender, options), cells(HURT, contender, options));
        }
    }

    private static String cells(List<String> families, Contender contender, Options options) {
        List<Sim> runs = new ArrayList<>();
        for (String family : options.wanted(families, name -> name)) {
            runs.addAll(options.randomSeeds(20)
                    .mapToObj(seed -> {
                        Situation situation = new Situation(31L * family.hashCode() + 1_000_003L * seed, contender);
                        requireNonNull(Families.ALL.get(family)).accept(situation);
                        return situation.sim;
                    })
                    .toList());
        }
        return Table.cells(
                        "%.1f%%",
                        runs.stream()
                                .mapToDouble(sim -> 100 - 100.0 * sim.served / sim.offered)
                                .average()
                                .orElse(0))
                + " | "
                + Table.cells(
                        "%.2f",
                        runs.stream()
                                .mapToDouble(sim -> (double) sim.tries / Math.max(1, sim.calls))
                                .average()
                                .orElse(0));
    }

    /** A retry has new luck, unless its request is of the kind that always fails. */
    private static void sendTry(Sim sim, Request first, int number, Service send, Consumer<Reply> reply) {
        if (sim.between(sim.from, sim.to)) {
            sim.tries++;
            sim.calls += number == 1 ? 1 : 0;
        }
        send.call(
                number == 1 || first.uniform() < 0
                        ? first
                        : Request.draw(new SplittableRandom(31L * first.id() + number)),
                reply);
    }

    /** Its defaults: three tries, half a second apart. A refusal is not retried. */
    private record Theirs(Sim sim, Guard breaker, Retry retry) implements Guard {
        Theirs(Sim sim, Guard breaker) {
            this(sim, breaker, Retry.of("simulated", RetryConfig.ofDefaults()));
        }

        @Override
        public @Nullable Consumer<Reply> admit() {
            return breaker.admit();
        }

        @Override
        public void call(Request request, Service send, Consumer<Reply> reply) {
            attempt(request, 1, retry.asyncContext(), send, reply);
        }

        private void attempt(
                Request request, int number, Retry.AsyncContext<Object> tries, Service send, Consumer<Reply> reply) {
            breaker.call(request, (same, end) -> sendTry(sim, same, number, send, end), result -> {
                long pauseMillis = result.ok() || result.refused() ? -1 : tries.onError(ERROR);
                if (pauseMillis < 0) {
                    reply.accept(result);
                } else {
                    sim.after(pauseMillis / 1e3, () -> attempt(request, number + 1, tries, send, reply));
                }
            });
        }
    }

    /** Its ticker follows the simulation's time, in steps of 10 ms during a pause. */
    private static final class Ours implements Guard {
        private final Sim sim;
        private final ManualTicker ticker = new ManualTicker();
        private final CircuitBreaker breaker;
        private long tickedAt;

        Ours(Sim sim, double callTimeout, int tries) {
            this.sim = sim;
            tickedAt = sim.nanos();
            breaker = Contender.factory(
                            CircuitBreakerConfig.adaptive().toBuilder()
                                    .maxAttempts(tries)
                                    .build(),
                            callTimeout,
                            ticker)
                    .create("simulated")
                    .idempotent();
        }

        @Override
        public Consumer<Reply> admit() {
            throw new UnsupportedOperationException("A permit has no retries");
        }

        @Override
        @SuppressWarnings("FutureReturnValueIgnored") // The reply does not throw.
        public void call(Request request, Service send, Consumer<Reply> reply) {
            tick();
            int[] tries = {0};
            boolean[] ended = {false};
            breaker.executeAsync(() -> {
                        var answer = new CompletableFuture<Reply>();
                        int number = ++tries[0];
                        sendTry(sim, request, number, send, result -> {
                            tick();
                            if (result.ok() || result.retryAfter() > 0) {
                                answer.complete(result);
                            } else {
                                answer.completeExceptionally(result.kind() == Reply.Kind.ERROR ? ERROR : TIMEOUT);
                            }
                            tickWhile(() -> !ended[0] && tries[0] == number);
                        });
                        return answer;
                    })
                    .whenComplete((result, thrown) -> {
                        ended[0] = true;
                        reply.accept(thrown == null ? result : tries[0] == 0 ? Reply.REFUSED : Reply.ERROR);
                    });
        }

        private void tickWhile(BooleanSupplier pausing) {
            if (pausing.getAsBoolean()) {
                sim.after(0.01, () -> {
                    tick();
                    tickWhile(pausing);
                });
            }
        }

        private void tick() {
            long passed = sim.nanos() - tickedAt;
            tickedAt += passed;
            ticker.advance(Duration.ofNanos(passed));
        }
    }
}
