package dev.circuitbreaker.core.engine;

import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * What a thread is in the middle of. It is all in one array, so that a call needs one thread-local look-up. That array is the JDK's
 * own type and holds nothing of ours between calls, so a pooled thread keeps none of our classes loaded.
 */
public final class CallerThread {
    private static final ThreadLocal<@Nullable Object[]> STATE =
            ThreadLocal.withInitial(() -> new Object[] {null, null, null, null, null, Shortcut.newMarks()});

    /** The innermost {@link Call} whose code is running. */
    static final int CALL = 0;
    /** The {@link BackgroundRun}. */
    static final int WORK = 1;
    /** A list of calls that have no block of code to themselves, such as the loan of a connection. */
    private static final int LENT = 2;

    private static final int EXEMPTION = 3;

    /** The call and the marks of a {@link Shortcut}. */
    static final int SHORTCUT = 4;

    static final int MARKS = 5;

    private CallerThread() {}

    /** Ends what was begun on this thread. */
    public interface Scope extends AutoCloseable {
        @Override
        void close();
    }

    static @Nullable Object[] state() {
        return STATE.get();
    }

    static boolean isIdle(@Nullable Object[] state) {
        return state[CALL] == null && state[WORK] == null && state[LENT] == null;
    }

    static Scope with(int place, @Nullable Object value) {
        @Nullable Object[] state = state();
        Object outer = state[place];
        state[place] = value;
        return () -> state[place] = outer;
    }

    /** Until the scope ends, a call on this thread that would be refused is made uncounted, if {@code applies} says so then. */
    public static Scope exempt(BooleanSupplier applies) {
        return with(EXEMPTION, applies);
    }

    static boolean isExempt() {
        return state()[EXEMPTION] instanceof BooleanSupplier applies && applies.getAsBoolean();
    }

    /** Returns a call through the gate that the thread is inside, if there is one. */
    static @Nullable Call enclosing(@Nullable Object[] state, Gate gate) {
        for (Call call = (Call) state[CALL]; call != null; call = call.beneath) {
            if (call.gate == gate && !call.hasEnded()) {
                return call;
            }
        }
        if (state[LENT] instanceof List<?> lent) {
            for (Object each : lent) {
                if (each instanceof Call call && call.gate == gate && !call.hasEnded()) {
                    return call;
                }
            }
        }
        return Shortcut.running(gate, state);
    }

    /** Forgets the lent calls that have ended, which any thread may have brought about, and adds the one given. */
    static void updateLent(@Nullable Call added) {
        @Nullable Object[] state = state();
        List<Object> lent = state[LENT] instanceof List<?> before ? new ArrayList<>(before) : new ArrayList<>(1);
        lent.removeIf(call -> ((Call) call).hasEnded());
        if (added != null) {
            lent.add(added);
        }
        state[LENT] = lent.isEmpty() ? null : lent;
    }
}
