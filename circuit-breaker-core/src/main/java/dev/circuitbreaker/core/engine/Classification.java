package dev.circuitbreaker.core.engine;

import static java.util.Objects.requireNonNull;

import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.OutcomeClassifier;
import dev.circuitbreaker.core.rules.Sample;
import dev.circuitbreaker.core.util.Causes;
import dev.circuitbreaker.core.util.Log;
import java.io.EOFException;
import java.io.InterruptedIOException;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.ClosedChannelException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Decides how a call counts. It runs users' code, so it never throws: a call must always give its slot back. */
public final class Classification {
    public static final OutcomeClassifier PLAIN = new OutcomeClassifier() {};

    private static final Pattern TIMEOUT = Pattern.compile("time(d )?out", Pattern.CASE_INSENSITIVE);
    /** Lost connections share no type either. */
    private static final Pattern LOST = Pattern.compile("Connect|PrematureClose|NoHttpResponse|StreamReset|NativeIo");

    private final String name;
    private final OutcomeClassifier classifier;
    private volatile boolean warned;

    Classification(String name, OutcomeClassifier classifier) {
        this.name = name;
        this.classifier = classifier;
    }

    Judgement judge(Ending ending, CircuitBreakerConfig config, Call.Style style) {
        try {
            if (ending instanceof Ending.Returned returned) {
                Outcome outcome = ofResult(config, returned.value());
                return outcome == Outcome.SUCCESS
                        ? Judgement.SUCCEEDED
                        : new Judgement(
                                outcome,
                                Sample.Kind.ANSWER,
                                returned.value(),
                                null,
                                Host.current.originOf(returned.value()));
            }
            if (ending instanceof Ending.Threw threw) {
                return withDetail(requireNonNull(ofException(config, threw.thrown(), style)), threw.thrown());
            }
            if (ending instanceof Ending.Failed failed) {
                return withDetail(Outcome.FAILURE, failed.cause());
            }
            return ending == Ending.Known.SUCCEEDED
                    ? Judgement.SUCCEEDED
                    : ending == Ending.Known.CANCELLED ? Judgement.CANCELLED : Judgement.UNRELATED;
        } catch (Throwable broken) {
            // One warning a breaker: the same bug may fire on every call.
            System.Logger.Level level = warned ? System.Logger.Level.DEBUG : System.Logger.Level.WARNING;
            warned = true;
            Log.LOG.log(level, Log.subject(name, null) + " ignores a call that it could not classify", broken);
            return Judgement.UNRELATED;
        }
    }

    @SuppressWarnings("NullAway") // The predicate gets null results too, as its Javadoc says.
    private Outcome ofResult(CircuitBreakerConfig config, @Nullable Object result) {
        Outcome outcome = requireNonNull(classifier.ofResult(result));
        Predicate<Object> isFailure = config.recordResult().orElse(null);
        return isFailure != null && isFailure.test(result) ? asFailure(outcome) : outcome;
    }

    private Outcome ofException(CircuitBreakerConfig config, Throwable thrown, Call.Style style) {
        if (thrown instanceof Error
                || isRefusal(thrown)
                || Causes.any(thrown, Host.current::isHangUp)
                || isListed(thrown, config.ignoreExceptions(), config.ignoreException())
                || (isCallersCancellation(thrown, style) && !Causes.any(thrown, Classification::saysTimeout))) {
            return Outcome.IGNORED;
        }
        if (config.recordExceptions().isEmpty() && config.recordException().isEmpty()) {
            return classifier.ofException(thrown);
        }
        return isListed(thrown, config.recordExceptions(), config.recordException())
                ? asFailure(classifier.ofException(thrown))
                : Outcome.SUCCESS;
    }

    /** The settings have called it a failure. The classifier may still know of what kind. */
    private static Outcome asFailure(Outcome classified) {
        return classified.isFailure() ? classified : Outcome.FAILURE;
    }

    private static Judgement withDetail(Outcome outcome, @Nullable Throwable thrown) {
        if (thrown == null || outcome == Outcome.SUCCESS) {
            return new Judgement(outcome, Sample.Kind.ANSWER, thrown);
        }
        if (outcome == Outcome.IGNORED) {
            boolean cancelled = Causes.any(thrown, Classification::isAbandonment)
                    && !Causes.any(thrown, Classification::saysTimeout);
            return new Judgement(outcome, cancelled ? Sample.Kind.CANCELLATION : Sample.Kind.ANSWER, thrown);
        }
        boolean timeout = Causes.any(thrown, Classification::saysTimeout);
        boolean unavailable =
                outcome == Outcome.FAILURE && (timeout || Causes.any(thrown, Classification::isLostConnection));
        return new Judgement(
                unavailable ? Outcome.UNAVAILABLE : outcome,
                timeout ? Sample.Kind.TIMEOUT : Sample.Kind.ANSWER,
                thrown,
                (CircuitBreakerException) Causes.first(thrown, CircuitBreakerException.class::isInstance),
                Host.current.originOf(thrown));
    }

    static boolean isRefusal(Throwable thrown) {
        return !(thrown instanceof Error) && Causes.any(thrown, CircuitBreakerException.class::isInstance);
    }

    /** A caller cancels a blocking call by interrupting its thread. It cancels a future or a publisher directly, and is not seen here. */
    private static boolean isCallersCancellation(Throwable thrown, Call.Style style) {
        if (style == Call.Style.ASYNC || !Causes.any(thrown, Classification::isAbandonment)) {
            return false;
        }
        boolean fromAnotherThread = Causes.any(
                thrown,
                cause -> cause instanceof CancellationException
                        || cause instanceof ExecutionException
                        || cause instanceof CompletionException);
        return style == Call.Style.PERMIT
                || !fromAnotherThread
                || Thread.currentThread().isInterrupted();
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

    private static boolean isLostConnection(Throwable cause) {
        return cause instanceof SocketException
                || cause instanceof UnknownHostException
                || cause instanceof ClosedChannelException
                || cause instanceof EOFException
                || LOST.matcher(cause.getClass().getSimpleName()).find();
    }

    private static boolean isListed(
            Throwable thrown, List<Class<? extends Throwable>> types, Optional<Predicate<Throwable>> test) {
        return (!types.isEmpty()
                        && Causes.any(thrown, cause -> types.stream().anyMatch(type -> type.isInstance(cause))))
                || (test.isPresent() && Causes.any(thrown, test.get()));
    }
}
