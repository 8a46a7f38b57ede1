package dev.circuitbreaker.simulation;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One instance's breaker or limiter, as the simulator sees it. */
interface Guard {
    /** Returns where to report how the call ends, or null if it is refused. */
    @Nullable
    Consumer<Service.Reply> admit();

    /** Sends a request once, if it is let in. */
    default void call(Service.Request request, Service send, Consumer<Service.Reply> reply) {
        Consumer<Service.Reply> report = admit();
        if (report == null) {
            reply.accept(Service.Reply.REFUSED);
        } else {
            send.call(request, report.andThen(reply));
        }
    }

    /** Returns its limit on calls in flight, or zero if it has none or cannot tell. */
    default int limit() {
        return 0;
    }

    interface Maker {
        /** {@code callTimeout} is the setting of that name in seconds, or zero where only the client knows its timeout. */
        Guard make(Sim sim, double callTimeout);
    }
}
