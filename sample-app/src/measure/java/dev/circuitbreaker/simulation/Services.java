package dev.circuitbreaker.simulation;

import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.function.Consumer;
import java.util.function.IntSupplier;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;

/** The side that is called. */
final class Services {
    /** A queue of any length. */
    static final int ANY = Integer.MAX_VALUE;

    private Services() {}

    /** It has workers to spare. */
    static Service spacious(Sim sim, ToDoubleFunction<Service.Request> takes) {
        return (request, reply) -> sim.after(takes.applyAsDouble(request), () -> reply.accept(Service.Reply.OK));
    }

    /** Some calls end in an error after {@code seconds}. */
    static Service failing(Sim sim, Predicate<Service.Request> fails, double seconds, Service service) {
        return (request, reply) -> {
            if (fails.test(request)) {
                sim.after(seconds, () -> reply.accept(Service.Reply.ERROR));
            } else {
                service.call(request, reply);
            }
        };
    }

    /** Workers and one queue. It does the work of callers who have given up, and a full queue gives an error. */
    static final class Workers implements Service {
        private final Sim sim;
        private final IntSupplier workers;
        private final int maxQueue;
        private final ToDoubleFunction<Request> work;
        private final ArrayDeque<Runnable> queue = new ArrayDeque<>();
        private int busy;

        Workers(Sim sim, IntSupplier workers, int maxQueue, ToDoubleFunction<Request> work) {
            this.sim = sim;
            this.workers = workers;
            this.maxQueue = maxQueue;
            this.work = work;
        }

        @Override
        public void call(Request request, Consumer<Reply> reply) {
            if (busy >= workers.getAsInt() && queue.size() >= maxQueue) {
                sim.after(0.002, () -> reply.accept(Reply.ERROR));
                return;
            }
            queue.add(() -> sim.after(work.applyAsDouble(request), () -> {
                busy--;
                startWork();
                reply.accept(Reply.OK);
            }));
            startWork();
        }

        int waiting() {
            return queue.size();
        }

        private void startWork() {
            while (busy < workers.getAsInt() && !queue.isEmpty()) {
                busy++;
                queue.remove().run();
            }
        }
    }

    /** Jobs share the cores. It runs at half speed with {@code halfAt} jobs too many, and never under a fifth. */
    static final class Cores implements Service {
        private record Job(double doneAt, Consumer<Reply> reply) {}

        private final Sim sim;
        private final int cores;
        private final double halfAt;
        private final ToDoubleFunction<Request> work;
        private final PriorityQueue<Job> jobs = new PriorityQueue<>(Comparator.comparingDouble(Job::doneAt));
        private double progress;
        private double updatedAt;
        private long plans;

        Cores(Sim sim, int cores, double halfAt, ToDoubleFunction<Request> work) {
            this.sim = sim;
            this.cores = cores;
            this.halfAt = halfAt;
            this.work = work;
        }

        @Override
        public void call(Request request, Consumer<Reply> reply) {
            advance();
            jobs.add(new Job(progress + work.applyAsDouble(request), reply));
            plan();
        }

        private double speed() {
            int n = jobs.size();
            return n <= cores ? 1 : (double) cores / n * Math.max(0.2, 1 / (1 + (n - cores) / halfAt));
        }

        private void advance() {
            progress += (sim.now() - updatedAt) * speed();
            updatedAt = sim.now();
        }

        private void plan() {
            long plan = ++plans;
            if (jobs.isEmpty()) {
                return;
            }
            sim.after((jobs.peek().doneAt - progress) / speed(), () -> {
                if (plan != plans) {
                    return;
                }
                advance();
                Job done = jobs.poll();
                plan();
                done.reply.accept(Reply.OK);
            });
        }
    }

    /** Answers 429 in 10 ms above a quota, by fixed window or token bucket. Retry-After is rounded up, as HTTP demands. */
    static Service quota(Sim sim, double calls, double seconds, boolean bucket, boolean retryAfter, Service service) {
        double[] tokens = {calls};
        double[] filledAt = {0};
        return (request, reply) -> {
            double now = sim.now();
            if (bucket) {
                tokens[0] = Math.min(calls, tokens[0] + (now - filledAt[0]) * calls / seconds);
            } else if ((long) (now / seconds) > (long) (filledAt[0] / seconds)) {
                tokens[0] = calls;
            }
            filledAt[0] = now;
            if (tokens[0] >= 1) {
                tokens[0]--;
                service.call(request, reply);
                return;
            }
            double wait = bucket ? (1 - tokens[0]) * seconds / calls : seconds - now % seconds;
            sim.after(
                    0.01,
                    () -> reply.accept(new Service.Reply(Service.Reply.Kind.ERROR, retryAfter ? Math.ceil(wait) : 0)));
        };
    }
}
