package dev.circuitbreaker.core.util;

import static java.util.Objects.requireNonNullElse;

import java.util.Arrays;
import java.util.Objects;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Walks an exception's causes, which can be circular. */
public final class Causes {
    private static final int MAX_DEPTH = 64;
    /** A fallback may throw one shared exception for ever, and its list must not grow with it. */
    private static final int MAX_SUPPRESSED = 16;

    private Causes() {}

    /** Returns the exception and its causes, outermost first. */
    public static Stream<Throwable> of(Throwable thrown) {
        return Stream.iterate(thrown, Objects::nonNull, Throwable::getCause).limit(MAX_DEPTH);
    }

    public static boolean any(Throwable thrown, Predicate<Throwable> test) {
        return first(thrown, test) != null;
    }

    /** Returns the exception inside those that futures wrap around it. */
    public static Throwable unwrap(Throwable thrown) {
        Predicate<Throwable> isWrapper =
                it -> (it instanceof CompletionException || it instanceof ExecutionException) && it.getCause() != null;
        return requireNonNullElse(first(thrown, isWrapper.negate()), thrown);
    }

    /** Attaches the exception that a fallback was answering to the one that it threw, unless one already leads to the other. */
    public static void attach(Throwable fromFallback, Throwable answered) {
        if (!leadsTo(answered, fromFallback)
                && !leadsTo(fromFallback, answered)
                && fromFallback.getSuppressed().length < MAX_SUPPRESSED) {
            fromFallback.addSuppressed(answered);
        }
    }

    private static boolean leadsTo(Throwable from, Throwable goal) {
        return any(
                from,
                cause -> cause == goal || Arrays.asList(cause.getSuppressed()).contains(goal));
    }

    public static @Nullable Throwable first(Throwable thrown, Predicate<Throwable> test) {
        Throwable cause = thrown;
        for (int depth = 0; cause != null && depth < MAX_DEPTH; depth++, cause = cause.getCause()) {
            if (test.test(cause)) {
                return cause;
            }
        }
        return null;
    }
}
