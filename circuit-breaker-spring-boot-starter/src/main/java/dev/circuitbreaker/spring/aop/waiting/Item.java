package dev.circuitbreaker.spring.aop.waiting;

import dev.circuitbreaker.core.engine.BackgroundRun;
import dev.circuitbreaker.core.engine.Body;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** A record or batch that a Kafka container is delivering, over all its deliveries. Only the consumer's thread uses it. */
final class Item {
    private static final ThreadLocal<@Nullable Item> CURRENT = new ThreadLocal<>();

    record Place(String topic, int partition, long offset) {}

    final Place place;
    private final BooleanSupplier containerStopped;
    private @Nullable BackgroundRun latest;
    private WaitingMethods.@Nullable Declared listener;
    private boolean listening;

    /** The container may ask twice about one failure, before and after its rollback. */
    private @Nullable Boolean wantedBack;

    Item(Place place, BooleanSupplier containerStopped) {
        this.place = place;
        this.containerStopped = containerStopped;
    }

    static @Nullable Item current() {
        return CURRENT.get();
    }

    static void leaveThread() {
        CURRENT.remove();
    }

    void deliver() {
        wantedBack = null;
        CURRENT.set(this);
    }

    /** Only the listener itself hands a record back. Code around any other method may catch the exception, or not be safe to repeat. */
    @Nullable
    Object run(WaitingMethods.Declared declared, Body<@Nullable Object> body) {
        boolean isListener = declared.listensToKafka() && (latest == null || declared.equals(listener));
        if (listening) {
            return declared.work().run(body);
        }
        BackgroundRun run = isListener && latest != null
                ? latest
                : new BackgroundRun(declared.work(), containerStopped, isListener);
        latest = run;
        listener = isListener ? declared : null;
        listening = true;
        try {
            return run.run(body);
        } finally {
            listening = false;
            if (!isListener) {
                run.stopReporting();
            }
        }
    }

    boolean isWantedBack(Throwable thrown, boolean forEver) {
        if (wantedBack == null) {
            wantedBack = latest != null && latest.wantsItemBack(thrown, forEver);
        }
        return wantedBack;
    }

    void finish() {
        if (latest != null) {
            latest.finish();
        }
    }
}
