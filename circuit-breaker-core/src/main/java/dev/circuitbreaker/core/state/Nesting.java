package dev.circuitbreaker.core.state;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The calls with a slot that the current thread is inside. A call nested in one of them shares its slot. */
public final class Nesting {
    /** A list of the JDK's, empty between calls, so that a pooled thread keeps none of our classes loaded. */
    private static final ThreadLocal<List<Outer>> ENTERED = ThreadLocal.withInitial(() -> new ArrayList<>(2));

    private Nesting() {}

    /** A call that others may be nested in. */
    public interface Outer {
        boolean hasSlotOf(Object slots);

        /** Returns whether the call has ended, for one that {@linkplain #stay stays}. */
        default boolean isOver() {
            return false;
        }
    }

    /** Marks the thread as inside the call, until {@link #exit}. */
    public static List<Outer> enter(Outer call) {
        List<Outer> entered = ENTERED.get();
        entered.add(call);
        return entered;
    }

    /** Marks the thread as inside the call until that is over, which any thread may bring about. */
    public static void stay(Outer call) {
        forgetEnded();
        // In front, since exit takes the last.
        ENTERED.get().add(0, call);
    }

    /** Drops this thread's calls that are over. */
    public static void forgetEnded() {
        ENTERED.get().removeIf(Outer::isOver);
    }

    /** Takes what {@link #enter} returned. */
    public static void exit(List<Outer> entered) {
        entered.remove(entered.size() - 1);
    }

    static List<Outer> current() {
        return List.copyOf(ENTERED.get());
    }

    /** Runs code as if this thread were inside those calls, and no others. */
    static <T extends @Nullable Object> T inside(List<Outer> calls, Supplier<T> code) {
        List<Outer> own = ENTERED.get();
        ENTERED.set(calls);
        try {
            return code.get();
        } finally {
            ENTERED.set(own);
        }
    }

    static boolean hasSlotOf(Object slots) {
        List<Outer> entered = ENTERED.get();
        for (int i = 0; i < entered.size(); i++) {
            if (entered.get(i).hasSlotOf(slots)) {
                return true;
            }
        }
        return false;
    }
}
