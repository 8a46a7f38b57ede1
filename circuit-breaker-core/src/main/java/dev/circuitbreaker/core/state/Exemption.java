package dev.circuitbreaker.core.state;

import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Marks a thread whose calls no breaker may refuse, such as one that signs an operator in. */
public final class Exemption {
    private static final ThreadLocal<@Nullable BooleanSupplier> CURRENT = new ThreadLocal<>();

    private Exemption() {}

    public static @Nullable BooleanSupplier swap(@Nullable BooleanSupplier applies) {
        BooleanSupplier outer = CURRENT.get();
        CURRENT.set(applies);
        return outer;
    }

    public static boolean applies() {
        BooleanSupplier applies = CURRENT.get();
        return applies != null && applies.getAsBoolean();
    }
}
