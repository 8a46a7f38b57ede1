package dev.circuitbreaker.spring.autoconfigure;

import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.engine.Cause;
import dev.circuitbreaker.core.engine.Host;
import dev.circuitbreaker.core.engine.Origin;
import dev.circuitbreaker.spring.http.HangUps;
import dev.circuitbreaker.spring.http.HttpOutcomes;
import dev.circuitbreaker.spring.setup.Library;
import dev.circuitbreaker.spring.tracing.TraceMarks;
import io.micrometer.context.ContextSnapshotFactory;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.scheduler.Schedulers;

/** Tells core what only Spring knows: the threads on which a wait would hold up others, clients that hang up, and traces. */
final class SpringHost extends Host {
    private final boolean transactions = Library.TRANSACTIONS.isPresent();
    private final boolean reactor = Library.REACTOR.isPresent();
    private final boolean propagation = Library.CONTEXT_PROPAGATION.isPresent();
    private final TraceMarks traces = new TraceMarks();

    @Override
    protected boolean holdsTransaction() {
        return transactions && Transactions.areHeld();
    }

    @Override
    protected boolean hasOpenTransaction() {
        return transactions && Transactions.areOpen();
    }

    @Override
    protected boolean replaces(Throwable thrown, Throwable failure) {
        return transactions && Transactions.replaces(thrown, failure);
    }

    @Override
    protected Outcome ofClientException(Throwable thrown) {
        return Classifiers.ofClientException(transactions ? Transactions.beforeRollback(thrown) : thrown);
    }

    @Override
    protected Origin originOf(@Nullable Object evidence) {
        return HttpOutcomes.originOf(evidence);
    }

    @Override
    protected boolean isEventLoop() {
        return reactor && Schedulers.isInNonBlockingThread();
    }

    @Override
    protected boolean isHangUp(Throwable thrown) {
        return HangUps.isOne(thrown);
    }

    @Override
    protected @Nullable Object currentTrace() {
        return traces.currentTrace();
    }

    @Override
    protected <T extends @Nullable Object> T inTrace(Object trace, Supplier<T> code) {
        return traces.inTrace(trace, code);
    }

    @Override
    protected void mark(Object trace, String name, Throwable thrown, Cause cause, boolean fallback) {
        traces.mark(trace, name, thrown, cause, fallback);
    }

    @Override
    protected void markRetry(Object trace, String name, int retries) {
        traces.markRetry(trace, name, retries);
    }

    @Override
    protected boolean mustRollBack(@Nullable Throwable thrown, @Nullable Object context) {
        return transactions && Transactions.mustRollBack(thrown, context);
    }

    @Override
    protected Executor captureContext() {
        return propagation ? Contexts.capture() : Runnable::run;
    }

    /** A class of its own, since its library is optional. */
    private static final class Contexts {
        private static final ContextSnapshotFactory SNAPSHOTS =
                ContextSnapshotFactory.builder().build();

        static Executor capture() {
            return SNAPSHOTS.captureAll().wrapExecutor(Runnable::run);
        }
    }
}
