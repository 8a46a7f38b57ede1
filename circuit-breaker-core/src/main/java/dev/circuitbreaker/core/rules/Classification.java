package dev.circuitbreaker.core.rules;

import static java.util.Objects.requireNonNull;

import dev.circuitbreaker.core.CallKind;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.core.Ending;
import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.OutcomeClassifier;
import dev.circuitbreaker.core.util.Causes;
import dev.circuitbreaker.core.util.Log;
import java.io.InterruptedIOException;
import java.lang.System.Logger.Level;
import java.net.SocketTimeoutException;
import java.nio.channels.ClosedByInterruptException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Decides how a call counts. It runs users' code, so it never throws: a probe must always give its slot back. */
public final class Classification {
    public static final OutcomeClassifier PLAIN = new OutcomeClassifier() {};

    /** Stands for the result of a void operation, which no classifier is asked about. */
    public static final Object NO_RESULT = new Object();

    private static final Pattern TIMEOUT = Pattern.compile("time(d )?out", Pattern.CASE_INSENSITIVE);

    /** Knows how a web server says that its own client has gone. That is the caller's cancellation, whatever the lists say. */
    public static volatile Predicate<Throwable> isHangUp = thrown -> false;

    private final String name;
    private final OutcomeClassifier classifier;
    private volatile boolean warned;

    public Classification(String name, OutcomeClassifier classifier) {
        this.name = name;
        this.classifier = classifier;
    }

    public boolean hasClassifier() {
        return classifier != PLAIN;
    }

    /** {@code isFailure} is the setting {@code recordResult}, if there is one. */
    @SuppressWarnings("NullAway") // The predicate gets null results too, as its Javadoc says.
    public Outcome ofResult(@Nullable Predicate<Object> isFailure, @Nullable Object result) {
        try {
            if (result == NO_RESULT) {
                return Outcome.SUCCESS;
            }
            Outcome outcome = requireNonNull(classifier.ofResult(result));
            return isFailure != null && isFailure.test(result) ? asFailure(outcome) : outcome;
        } catch (Throwable broken) {
            return unclassified(broken);
        }
    }

    /** Returns whether an ignored call was given up by its caller. */
    public static boolean isCancellation(Ending ending) {
        return ending == Ending.Known.CANCELLED
                || (ending instanceof Ending.Threw threw && Causes.any(threw.thrown(), Classification::isAbandonment));
    }

    static boolean isTimeout(Ending ending) {
        return ending instanceof Ending.Threw threw && Causes.any(threw.thrown(), Classification::saysTimeout);
    }

    public static boolean isRefusal(Throwable thrown) {
        return !(thrown instanceof Error) && Causes.any(thrown, CircuitBreakerException.class::isInstance);
    }

    public Outcome ofException(CircuitBreakerConfig config, Throwable thrown, CallKind kind) {
        try {
            return requireNonNull(classify(config, thrown, kind));
        } catch (Throwable broken) {
            return unclassified(broken);
        }
    }

    private Outcome classify(CircuitBreakerConfig config, Throwable thrown, CallKind kind) {
        if (thrown instanceof Error
                || isRefusal(thrown)
                || Causes.any(thrown, isHangUp)
                || isListed(thrown, config.ignoreExceptions(), config.ignoreException())
                || (isCallersCancellation(thrown, kind) && !Causes.any(thrown, Classification::saysTimeout))) {
            return Outcome.IGNORED;
        }
        if (config.recordExceptions().isEmpty() && config.recordException().isEmpty()) {
            return classifier.ofException(thrown);
        }
        return isListed(thrown, config.recordExceptions(), config.recordException())
                ? asFailure(classifier.ofException(thrown))
                : Outcome.SUCCESS;
    }

    /** The settings have called it a failure; the classifier may still know of a wait. */
    private static Outcome asFailure(Outcome classified) {
        return classified.isFailure() ? classified : Outcome.FAILURE;
    }

    /** A caller cancels a blocking call by interrupting its thread. It cancels a future or a publisher through that, and is not seen here. */
    private static boolean isCallersCancellation(Throwable thrown, CallKind kind) {
        if (kind == CallKind.NON_BLOCKING || !Causes.any(thrown, Classification::isAbandonment)) {
            return false;
        }
        // These come from work on another thread.
        boolean elsewhere = Causes.any(
                thrown,
                cause -> cause instanceof CancellationException
                        || cause instanceof ExecutionException
                        || cause instanceof CompletionException);
        return kind == CallKind.MANUAL || !elsewhere || Thread.currentThread().isInterrupted();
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
    private static boolean saysTimeout(Throwable cause) {
        return cause instanceof SocketTimeoutException
                || cause instanceof TimeoutException
                || cause.getClass().getSimpleName().contains("Timeout")
                || (cause instanceof InterruptedIOException
                        && TIMEOUT.matcher(String.valueOf(cause.getMessage())).find());
    }

    private static boolean isListed(
            Throwable thrown, List<Class<? extends Throwable>> types, Optional<Predicate<Throwable>> test) {
        return (!types.isEmpty()
                        && Causes.any(thrown, cause -> types.stream().anyMatch(type -> type.isInstance(cause))))
                || (test.isPresent() && Causes.any(thrown, test.get()));
    }

    private Outcome unclassified(Throwable broken) {
        // One warning a breaker: the same bug may fire on every call.
        Level level = warned ? Level.DEBUG : Level.WARNING;
        warned = true;
        Log.LOG.log(level, Log.subject(name, null) + " ignores a call that it could not classify", broken);
        return Outcome.IGNORED;
    }
}
