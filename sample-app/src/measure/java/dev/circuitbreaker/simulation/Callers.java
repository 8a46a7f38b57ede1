package dev.circuitbreaker.simulation;

import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.function.DoubleUnaryOperator;

/** The calling side: where requests come from, and the instances that send them. */
final class Callers {
    private Callers() {}

    /** How a timeout reaches the breaker: as its own setting, as the client's exception, or only as a cancellation. */
    enum Timeout {
        SETTING,
        EXCEPTION,
        CANCELLATION
    }

    /** The application's instances, each with its own guard. A request goes to one of them at random. */
    static final class Instances implements Service {
        private final Sim sim;
        private final double timeout;
        private final Timeout kind;
        private final Service service;
        private final Guard[] guards;
        private final Contender contender;

        Instances(Sim sim, Contender contender, int count, double timeout, Timeout kind, Service service) {
            this.sim = sim;
            this.contender = contender;
            this.timeout = timeout;
            this.kind = kind;
            this.service = service;
            this.guards = new Guard[count];
            for (int i = 0; i < count; i++) {
                restart(i);
            }
        }

        /** A new process, which has learned nothing. */
        void restart(int instance) {
            guards[instance] = contender.guards().make(sim, kind == Timeout.SETTING ? timeout : 0);
        }

        Guard guard(int instance) {
            return guards[instance];
        }

        @Override
        public void call(Request request, Consumer<Reply> reply) {
            guards[request.id() % guards.length].call(request, this::send, reply);
        }

        private void send(Request request, Consumer<Reply> reply) {
            boolean[] ended = {false};
            Consumer<Reply> end = result -> {
                if (ended[0]) {
                    return;
                }
                ended[0] = true;

                reply.accept(result);
            };
            sim.after(timeout, () -> end.accept(kind == Timeout.CANCELLATION ? Reply.CANCELLED : Reply.TIMEOUT));
            service.call(request, end);
        }
    }

    /** A Poisson stream whose rate, at most {@code most}, changes with time. */
    static void arrive(Sim sim, double most, DoubleUnaryOperator rate, Service service) {
        SplittableRandom random = sim.random();
        sim.after(random.nextExponential() / most, new Runnable() {
            @Override
            public void run() {
                if (sim.now() >= sim.to) {
                    return;
                }
                Service.Request request = Service.Request.draw(random);
                if (random.nextDouble() * most < rate.applyAsDouble(sim.now())) {
                    service.call(request, reply -> {});
                }
                sim.after(random.nextExponential() / most, this);
            }
        });
    }

    /** A thread that sends its next request {@code pause} after the last has ended, however that was. */
    static void loop(Sim sim, double start, double pause, Service service) {
        SplittableRandom random = sim.random();
        sim.after(start, new Runnable() {
            @Override
            public void run() {
                if (sim.now() < sim.to) {
                    service.call(Service.Request.draw(random), reply -> sim.after(pause, this));
                }
            }
        });
    }

    /** Tries a failed request again after {@code pause}, with new luck but from the same instance. A refusal is final. */
    static Service retrying(Sim sim, int tries, double pause, Service service) {
        if (tries == 1) {
            return service;
        }
        SplittableRandom random = sim.random();
        Service again = retrying(sim, tries - 1, pause, service);
        return (request, reply) -> service.call(request, result -> {
            if (result.ok() || result.refused()) {
                reply.accept(result);
            } else {
                sim.after(
                        pause,
                        () -> again.call(
                                new Service.Request(random.nextGaussian(), random.nextDouble(), request.id()), reply));
            }
        });
    }

    /** Counts the requests that pass, and those that are served. */
    static Service scored(Sim sim, Service service) {
        return (request, reply) -> {
            boolean counts = sim.between(sim.from, sim.to);
            sim.offered += counts ? 1 : 0;
            service.call(request, result -> {
                sim.served += counts && result.ok() ? 1 : 0;
                reply.accept(result);
            });
        };
    }

    /** A server's threads, which its routes share. A request that finds none is lost. */
    static final class Threads {
        private int free;

        Threads(int count) {
            free = count;
        }

        Service run(Service route) {
            return (request, reply) -> {
                if (free == 0) {
                    reply.accept(Service.Reply.ERROR);
                    return;
                }
                free--;
                route.call(request, result -> {
                    free++;
                    reply.accept(result);
                });
            };
        }
    }
}
