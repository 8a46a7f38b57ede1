package dev.circuitbreaker.core;

import static java.util.Objects.requireNonNull;

import java.io.InterruptedIOException;
import java.lang.System.Logger.Level;
import java.net.SocketTimeoutException;
import java.nio.channels.ClosedByInterruptException;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeoutException;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Decides how a call counts. It runs users' code, so it never throws: a probe must always give its slot back. */
final class Classification {
    static final OutcomeClassifier PLAIN = new OutcomeClassifier() {};

    /** Stands for the result of a void operation, which no classifier is asked about. */
    static final Object NO_RESULT = new Object();

    /** A cause chain can be circular. */
    private static final int MAX_CAUSES = 64;

    private static final Pattern TIMEOUT = Pattern.compile("time(d )?out", Pattern.CASE_INSENSITIVE);

    private final String name;
    private final OutcomeClassifier classifier;
    private volatile boolean warned;

    Classification(String name, OutcomeClassifier classifier) {
        this.name = name;
        this.classifier = classifier;
    }

    boolean judgesResults(CircuitBreakerConfig config) {
        return classifier != PLAIN || config.recordResult().isPresent();
    }

    Outcome ofResult(CircuitBreakerConfig config, @Nullable Object result) {
        try {
            if (result == NO_RESULT) {
                return Outcome.SUCCESS;
            }
            Outcome outcome = requireNonNull(classifier.ofResult(result));
            return config.records(result) ? asFailure(outcome) : outcome;
        } catch (Throwable broken) {
            return unclassified(broken);
        }
    }

    Outcome ofException(CircuitBreakerConfig config, Throwable thrown) {
        try {
            return requireNonNull(classify(config, thrown));
        } catch (Throwable broken) {
            return unclassified(broken);
        }
    }

    private Outcome classify(CircuitBreakerConfig config, Throwable thrown) {
        if (thrown instanceof Error) {
            return Outcome.IGNORED;
        }
        if (anyCause(thrown, CircuitBreakerException.class::isInstance)) {
            return Outcome.REFUSED_FURTHER_IN;
        }
        if (isListed(thrown, config.ignoreExceptions())
                || (anyCause(thrown, Classification::isAbandonment) && !anyCause(thrown, Classification::isTimeout))) {
            return Outcome.IGNORED;
        }
        if (config.recordExceptions().isEmpty()) {
            return classifier.ofException(thrown);
        }
        return isListed(thrown, config.recordExceptions())
                ? asFailure(classifier.ofException(thrown))
                : Outcome.SUCCESS;
    }

    /** The settings have called it a failure; the classifier may still know of a wait. */
    private static Outcome asFailure(Outcome classified) {
        return classified.isFailure() ? classified : Outcome.FAILURE;
    }

    private static boolean isAbandonment(Throwable cause) {
        return cause instanceof InterruptedException
                || cause instanceof InterruptedIOException
                || cause instanceof ClosedByInterruptException
                || cause instanceof CancellationException;
    }

    /**
     * Timeouts share no type: sockets and Apache extend {@code InterruptedIOException}, Kotlin extends {@code
     * CancellationException}, and OkHttp says so only in the message.
     */
    private static boolean isTimeout(Throwable cause) {
        return cause instanceof SocketTimeoutException
                || cause instanceof TimeoutException
                || cause.getClass().getSimpleName().contains("Timeout")
                || (cause instanceof InterruptedIOException
                        && TIMEOUT.matcher(String.valueOf(cause.getMessage())).find());
    }

    private static boolean isListed(Throwable thrown, List<Class<? extends Throwable>> types) {
        return !types.isEmpty() && anyCause(thrown, cause -> types.stream().anyMatch(type -> type.isInstance(cause)));
    }

    private static boolean anyCause(Throwable thrown, Predicate<Throwable> test) {
        Throwable cause = thrown;
        for (int depth = 0; cause != null && depth < MAX_CAUSES; depth++, cause = cause.getCause()) {
            if (test.test(cause)) {
                return true;
            }
        }
        return false;
    }

    private Outcome unclassified(Throwable broken) {
        // One warning a breaker: the same bug may fire on every call.
        Level level = warned ? Level.DEBUG : Level.WARNING;
        warned = true;
        Announcer.LOG.log(level, "Circuit breaker '" + name + "' ignores a call that it could not classify", broken);
        return Outcome.IGNORED;
    }
}
