package dev.circuitbreaker.simulation;

import dev.circuitbreaker.core.CircuitBreakerFactory;
import dev.circuitbreaker.core.engine.Ending;
import dev.circuitbreaker.core.engine.Gate;
import dev.circuitbreaker.core.engine.Replicas;
import dev.circuitbreaker.simulation.Service.Reply;
import dev.circuitbreaker.simulation.Service.Request;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Requests served by replicas behind a round robin, with and without leaving sick ones out. Trouble lasts from 60 s to 180 s. */
@SuppressWarnings("StaticAssignmentOfThrowable") // They are never thrown.
final class ReplicasMeasure {
    private static final Ending FAILED = new Ending.Threw(new IOException());
    private static final Ending TIMED_OUT = new Ending.Threw(new SocketTimeoutException());

    private enum Family {
        DEAD,
        ERRORS,
        HUNG,
        SLOW,
        ROLLING_RESTART,
        FLAPPING,
        ERRORS_NEAR_CAPACITY,
        SHARED_ERRORS,
        SHARED_OUTAGE,
        SHARED_OVERLOAD,
        SHARED_THRASHING,
        SHARED_BAD_REQUESTS,
        SHARED_PAUSES
    }

    /** {@code busiest} is the most calls that one replica got, over its even share. */
    private record Result(double served, double busiest) {}

    private ReplicasMeasure() {}

    static void print(Options options) {
        Table.header("Replicas", Stream.of("Served, off", "on", "Worst case, on less off", "Busiest replica"));
        for (Family family : options.wanted(List.of(Family.values()), ReplicasMeasure::nameOf)) {
            List<List<Result>> pairs = options.randomSeeds(100)
                    .mapToObj(seed -> List.of(run(family, seed, false), run(family, seed, true)))
                    .toList();
            Table.row(
                    nameOf(family),
                    Table.cells(
                            "%.1f",
                            pairs.stream()
                                    .mapToDouble(pair -> pair.get(0).served)
                                    .average()
                                    .orElse(0),
                            pairs.stream()
                                    .mapToDouble(pair -> pair.get(1).served)
                                    .average()
                                    .orElse(0),
                            pairs.stream()
                                    .mapToDouble(pair -> pair.get(1).served - pair.get(0).served)
                                    .min()
                                    .orElse(0)),
                    Table.cells(
                            "%.2f",
                            pairs.stream()
                                    .mapToDouble(pair -> pair.get(1).busiest)
                                    .max()
                                    .orElse(0)));
        }
    }

    private static String nameOf(Family family) {
        return family.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    private static Result run(Family family, int seed, boolean on) {
        Sim sim = new Sim(31L * family.name().hashCode() + 1_000_003L * seed);
        SplittableRandom random = sim.random();
        int count = (int) Sim.logUniform(random, 2, 13);
        double rate = Sim.logUniform(random, 5, 200);
        double median = Sim.logUniform(random, 0.005, 0.2);
        double timeout = Math.max(1, 10 * Math.max(median, count / rate));
        Draw draw = new Draw(sim, count, rate, median, timeout, random.nextDouble(), random.nextDouble());
        double usualErrors = random.nextBoolean() ? 0 : Sim.logUniform(random, 0.001, 0.05);
        List<Service> replicas = IntStream.range(0, count)
                .<Service>mapToObj(i -> new Callers.Instances(
                        sim,
                        Contender.NONE,
                        1,
                        timeout,
                        Callers.Timeout.EXCEPTION,
                        Services.failing(
                                sim, request -> request.uniform() > 1 - usualErrors, median, draw.replica(family, i))))
                .toList();
        Balancer balancer = new Balancer(sim, replicas, on);
        sim.to = 180;
        Callers.arrive(
                sim,
                3 * rate,
                time -> draw.surges(family) && time >= 60 ? rate * (1.1 + draw.severity) : rate,
                Callers.scored(sim, balancer));
        sim.run(60, 180, timeout);
        return new Result(
                100.0 * sim.served / sim.offered,
                count * (double) LongStream.of(balancer.calls).max().orElse(0) / sim.offered);
    }

    /** One case. {@code severity} and {@code pace} are between 0 and 1. */
    private record Draw(Sim sim, int count, double rate, double median, double timeout, double severity, double pace) {
        boolean surges(Family family) {
            return family == Family.SHARED_OVERLOAD || family == Family.SHARED_THRASHING;
        }

        Service replica(Family family, int index) {
            BooleanSupplier trouble = () -> sim.now() >= 60;
            BooleanSupplier sick = () -> index == 0 && trouble.getAsBoolean();
            BooleanSupplier spell = () -> trouble.getAsBoolean() && sim.now() % (2 + 18 * pace) < 0.3 + 1.5 * severity;
            Service healthy = Services.spacious(sim, this::takes);
            // So many workers are busy for 70 to 95% of the time at the usual rate.
            int workers = (int) Math.ceil(rate * median / count);
            ToDoubleFunction<Request> work =
                    request -> request.takes((0.7 + 0.25 * pace) * workers * count / rate / 1.05, 0.3);
            Service tight =
                    new Services.Workers(sim, () -> workers, severity * 100 % 2 < 1 ? Services.ANY : 5 * workers, work);
            double slot = 120.0 / count;
            return switch (family) {
                case DEAD -> failing(sick, 1, healthy);
                case ERRORS -> failing(sick, 0.3 + 0.7 * severity, healthy);
                case HUNG -> Services.spacious(sim, request -> sick.getAsBoolean() ? 999 : takes(request));
                case SLOW ->
                    Services.spacious(
                            sim,
                            request -> sick.getAsBoolean()
                                    ? request.takes(timeout * (0.5 + severity), 0.5)
                                    : takes(request));
                case ROLLING_RESTART ->
                    failing(
                            () -> sim.between(60 + index * slot, 60 + (index + 0.3 + 0.6 * severity) * slot),
                            1,
                            healthy);
                case FLAPPING -> failing(() -> index == 0 && spell.getAsBoolean(), 1, healthy);
                case ERRORS_NEAR_CAPACITY -> failing(sick, 0.3 + 0.7 * severity, tight);
                case SHARED_ERRORS -> failing(trouble, 0.05 + 0.9 * severity, healthy);
                case SHARED_OUTAGE -> failing(() -> sim.between(60, 65 + 60 * severity), 1, tight);
                case SHARED_OVERLOAD -> tight;
                case SHARED_THRASHING -> new Services.Cores(sim, workers, 20 * workers, work);
                case SHARED_BAD_REQUESTS -> failing(spell, 0.3 + 0.7 * pace, tight);
                case SHARED_PAUSES ->
                    Services.spacious(
                            sim,
                            request -> takes(request) + (spell.getAsBoolean() ? 2 * timeout * request.uniform() : 0));
            };
        }

        private double takes(Request request) {
            return request.takes(median, 0.5);
        }

        private Service failing(BooleanSupplier now, double share, Service service) {
            return Services.failing(sim, request -> now.getAsBoolean() && request.uniform() < share, 0.002, service);
        }
    }

    /** Takes turns as Spring Cloud's round robin does: one counter, over whatever list it is given. */
    private static final class Balancer implements Service {
        final long[] calls;
        private final Sim sim;
        private final List<Service> replicas;
        private final List<String> addresses;
        private final boolean on;
        private final Replicas watch;
        private int turn;

        Balancer(Sim sim, List<Service> replicas, boolean on) {
            this.sim = sim;
            this.replicas = replicas;
            this.on = on;
            calls = new long[replicas.size()];
            addresses = IntStream.range(0, replicas.size())
                    .mapToObj(Integer::toString)
                    .toList();
            watch = Gate.of(CircuitBreakerFactory.builder()
                            .ticker(sim::nanos)
                            .build()
                            .create("simulated"))
                    .service()
                    .replicas();
        }

        @Override
        public void call(Request request, Consumer<Reply> reply) {
            List<String> choice = on ? watch.narrow(addresses, address -> address, null) : addresses;
            String address = choice.get(choice.size() == 1 ? 0 : turn++ % choice.size());
            long began = sim.nanos();
            calls[Integer.parseInt(address)] += sim.between(sim.from, sim.to) ? 1 : 0;
            watch.started(address, null);
            replicas.get(Integer.parseInt(address)).call(request, result -> {
                watch.ended(
                        address,
                        result.ok() ? Ending.Known.SUCCEEDED : result.kind() == Reply.Kind.TIMEOUT ? TIMED_OUT : FAILED,
                        sim.nanos() - began);
                reply.accept(result);
            });
        }
    }
}
