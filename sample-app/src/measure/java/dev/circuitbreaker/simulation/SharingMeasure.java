package dev.circuitbreaker.simulation;

import dev.circuitbreaker.core.BackgroundWork;
import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitBreakerFactory;
import dev.circuitbreaker.core.ManualTicker;
import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.OutcomeClassifier;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What requests and a batch each get of a cap, a learned limit or a quota that they share. */
@SuppressWarnings("FutureReturnValueIgnored") // The callbacks do not throw.
final class SharingMeasure {
    private static final BackgroundWork WORK = BackgroundWork.waitingUpTo(Duration.ofHours(1));

    private enum Kind {
        CAP,
        /** The service has a queue, and the batch has enough workers to make every call time out in it. */
        LIMIT,
        BUCKET,
        WINDOW,
        /** One request a second and six workers, under a window of two a second. */
        CHECKOUT
    }

    /** {@code period} is the quota's, in seconds. */
    private record Family(Kind kind, int period, boolean retryAfter, boolean adaptive) {}

    private final Sim sim;
    private final ManualTicker ticker = new ManualTicker();
    private final CircuitBreaker breaker;
    private final Family family;
    private final SplittableRandom latencies;
    private final double latency;
    private final double capacity;
    private final int workers;
    private final Service service;
    private double tokens;
    private double filledAt;
    private double requests;
    private double items;

    private SharingMeasure(Family family, int seed, boolean withBatch) {
        this.family = family;
        sim = new Sim(seed);
        SplittableRandom random = sim.random();
        latencies = sim.random();
        int cap = (int) Sim.logUniform(random, 4, 50);
        boolean capped = !hasQuota(family.kind);
        latency = capped ? Sim.logUniform(random, 0.5, 2) : Sim.logUniform(random, 0.02, 0.2);
        boolean checkout = family.kind == Kind.CHECKOUT;
        capacity = checkout ? 2 : capped ? cap / (latency * Math.exp(0.125)) : (int) Sim.logUniform(random, 2, 30);
        boolean queues = family.kind == Kind.LIMIT;
        int timeoutInCalls = queues ? 4 + random.nextInt(9) : 0;
        workers = checkout ? 6 : capped ? 2 * cap * Math.max(1, timeoutInCalls) : 8 + random.nextInt(9);
        service = new Services.Workers(
                sim, () -> queues ? cap : Services.ANY, Services.ANY, request -> request.takes(latency, 0.5));
        var config = (family.adaptive ? CircuitBreakerConfig.adaptive() : CircuitBreakerConfig.defaults()).toBuilder();
        if (queues) {
            config.callTimeout(Duration.ofMillis((long) (1000 * latency * timeoutInCalls)));
        } else if (capped) {
            config.maxConcurrentCalls(cap);
        }
        breaker = CircuitBreakerFactory.builder()
                .defaults(config.build())
                .ticker(ticker)
                .classifier(new OutcomeClassifier() {
                    @Override
                    public Outcome ofException(Throwable thrown) {
                        return Outcome.FAILURE;
                    }

                    @Override
                    public Outcome ofResult(@Nullable Object result) {
                        return result instanceof Outcome outcome ? outcome : Outcome.SUCCESS;
                    }
                })
                .build()
                .create("shared");
        request(random, checkout ? 1 : capacity * random.nextDouble(0.1, 0.6));
        for (int i = 0; withBatch && i < workers; i++) {
            sim.after(queues ? 30 : 0, this::item);
        }
        tokens = capacity * family.period;
        tick();
        // A quota by the minute takes three windows to learn, and the batch tests it again only every few minutes.
        sim.run(180, family.period > 1 ? 2000 : 780, 0);
    }

    private static boolean hasQuota(Kind kind) {
        return kind != Kind.CAP && kind != Kind.LIMIT;
    }

    static void print(Options options) {
        Table.header("Sharing", Stream.of("Requests, of alone", "Lowest", "Batch, of the room", "Lowest"));
        for (Kind kind : options.wanted(List.of(Kind.values()), Kind::name)) {
            for (boolean adaptive : List.of(false, true)) {
                if (!hasQuota(kind)) {
                    if (adaptive || kind == Kind.CAP) {
                        print(new Family(kind, 0, false, adaptive), options);
                    }
                    continue;
                }
                for (int period : kind == Kind.CHECKOUT ? List.of(1) : List.of(1, 60)) {
                    print(new Family(kind, period, false, adaptive), options);
                    print(new Family(kind, period, true, adaptive), options);
                }
            }
        }
    }

    private static void print(Family family, Options options) {
        List<double[]> scores =
                options.randomSeeds(20).mapToObj(seed -> score(family, seed)).toList();
        var requests = scores.stream().mapToDouble(score -> score[0]).summaryStatistics();
        var batch = scores.stream().mapToDouble(score -> score[1]).summaryStatistics();
        Table.row(
                family.toString(),
                Table.cells("%.0f%%", requests.getAverage(), requests.getMin(), batch.getAverage(), batch.getMin()));
    }

    private static double[] score(Family family, int seed) {
        SharingMeasure alone = new SharingMeasure(family, seed, false);
        SharingMeasure both = new SharingMeasure(family, seed, true);
        double room = both.capacity * (both.sim.to - both.sim.from) - alone.requests;
        return new double[] {100 * both.requests / Math.max(1, alone.requests), 100 * both.items / room};
    }

    /** Lets the breaker's alarms ring between other events. */
    private void tick() {
        catchUp();
        sim.after(0.02, this::tick);
    }

    private void catchUp() {
        ticker.advance(Duration.ofNanos(sim.nanos() - ticker.nanos()));
    }

    private void request(SplittableRandom random, double rate) {
        sim.after(random.nextExponential() / rate, () -> {
            catchUp();
            breaker.executeAsync(this::serve).thenAccept(outcome -> requests += counted(outcome));
            request(random, rate);
        });
    }

    private void item() {
        catchUp();
        WORK.execute(() -> breaker.executeAsync(this::serve)).whenComplete((outcome, refusal) -> {
            items += counted(outcome);
            sim.after(0.001, this::item);
        });
    }

    private int counted(@Nullable Outcome outcome) {
        return outcome == Outcome.SUCCESS && sim.between(sim.from, sim.to) ? 1 : 0;
    }

    private CompletableFuture<Outcome> serve() {
        Outcome outcome = hasQuota(family.kind) ? takeQuota() : Outcome.SUCCESS;
        CompletableFuture<Outcome> answer = new CompletableFuture<>();
        service.call(Service.Request.draw(latencies), reply -> {
            catchUp();
            answer.complete(outcome);
        });
        return answer;
    }

    private Outcome takeQuota() {
        boolean window = family.kind != Kind.BUCKET;
        double now = window ? Math.floor(sim.now() / family.period) * family.period : sim.now();
        tokens = Math.min(capacity * family.period, tokens + (now - filledAt) * capacity);
        filledAt = now;
        if (tokens >= 1) {
            tokens--;
            return Outcome.SUCCESS;
        }
        double wait = window ? now + family.period - sim.now() : (1 - tokens) / capacity;
        return Outcome.failure(Duration.ofSeconds(family.retryAfter ? (long) Math.ceil(wait) : 0));
    }
}
