package dev.circuitbreaker.core.state;

import java.util.ArrayList;
import java.util.List;

/** The slots of the calls that the current thread is inside. A call nested in one of them shares its slot. */
public final class Nesting {
    /** A list of the JDK's, empty between calls, so that a pooled thread keeps none of our classes loaded. */
    private static final ThreadLocal<List<Admission>> ENTERED = ThreadLocal.withInitial(() -> new ArrayList<>(2));

    private Nesting() {}

    /** Marks the thread as inside the admitted call, until {@link #exit}. */
    public static List<Admission> enter(Admission admission) {
        List<Admission> entered = ENTERED.get();
        entered.add(admission);
        return entered;
    }

    /** Takes what {@link #enter} returned. */
    public static void exit(List<Admission> entered) {
        entered.remove(entered.size() - 1);
    }

    /** Returns whether the thread is inside a call that still has one of the owner's slots. */
    static boolean hasSlotOf(Object owner) {
        List<Admission> entered = ENTERED.get();
        for (int i = 0; i < entered.size(); i++) {
            if (entered.get(i).hasSlotOf(owner)) {
                return true;
            }
        }
        return false;
    }
}
