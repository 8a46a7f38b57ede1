package dev.circuitbreaker.simulation;

import java.util.SplittableRandom;
import java.util.function.Consumer;

/** Anything that can be called. It replies at most once. */
interface Service {
    void call(Request request, Consumer<Reply> reply);

    /** A request carries its own luck, so that a refusal does not change what later requests meet. */
    record Request(double normal, double uniform, int id) {
        static Request draw(SplittableRandom random) {
            return new Request(random.nextGaussian(), random.nextDouble(), random.nextInt(1 << 30));
        }

        double takes(double median, double sigma) {
            return median * Math.exp(sigma * normal);
        }
    }

    /** {@code retryAfter} is in seconds, or zero. */
    record Reply(Kind kind, double retryAfter) {
        enum Kind {
            OK,
            ERROR,
            TIMEOUT,
            CANCELLED,
            REFUSED
        }

        static final Reply OK = new Reply(Kind.OK, 0);
        static final Reply ERROR = new Reply(Kind.ERROR, 0);
        static final Reply TIMEOUT = new Reply(Kind.TIMEOUT, 0);
        static final Reply CANCELLED = new Reply(Kind.CANCELLED, 0);
        static final Reply REFUSED = new Reply(Kind.REFUSED, 0);

        boolean ok() {
            return kind == Kind.OK;
        }

        boolean refused() {
            return kind == Kind.REFUSED;
        }
    }
}
