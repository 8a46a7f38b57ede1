package dev.circuitbreaker.spring.setup;

import java.util.Objects;
import java.util.stream.Stream;

/** Internal. Looks through an exception's causes. */
public final class Causes {
    /** Causes can form a circle. Core stops at the same depth. */
    private static final int MAX_DEPTH = 64;

    private Causes() {}

    /** Returns the exception and its causes, outermost first. */
    public static Stream<Throwable> of(Throwable thrown) {
        return Stream.iterate(thrown, Objects::nonNull, Throwable::getCause).limit(MAX_DEPTH);
    }
}
