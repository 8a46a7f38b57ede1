package dev.circuitbreaker.core.engine;

import dev.circuitbreaker.core.Outcome;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What the framework around core knows, and core cannot. Each answer is about the current thread or the JVM, so one serves all breakers. */
public abstract class Host {
    public static final Host NONE = new Host() {};

    static volatile Host current = NONE;

    protected Host() {}

    public static void install(Host host) {
        current = host;
    }

    /** A wait there would keep a connection and its locks. */
    protected boolean holdsTransaction() {
        return false;
    }

    /** Returns whether the thread is in a transaction that has yet to commit, a broker's included. A repeat would add to it twice. */
    protected boolean hasOpenTransaction() {
        return holdsTransaction();
    }

    /** Returns whether the framework has thrown one exception in place of a failure, as when the rollback fails too. */
    protected boolean replaces(Throwable thrown, Throwable failure) {
        return false;
    }

    /** Returns how an exception counts that only a client of some dependency throws. Any other is ignored. */
    protected Outcome ofClientException(Throwable thrown) {
        return Outcome.IGNORED;
    }

    /** Returns the status and host that a failure's exception or value has. */
    protected Origin originOf(@Nullable Object evidence) {
        return Origin.UNKNOWN;
    }

    /**
     * Returns whether a failed try has left its caller's transaction fit only to roll back.
     *
     * @param context that of a publisher's subscriber, which may have a transaction as the thread may
     */
    protected boolean mustRollBack(@Nullable Throwable thrown, @Nullable Object context) {
        return false;
    }

    /** Returns what runs a step, on any thread, with the thread-local context that this one has now. */
    protected Executor captureContext() {
        return Runnable::run;
    }

    protected void markRetry(Object trace, String name, int retries) {}

    /** A wait there would hold up other requests. */
    protected boolean isEventLoop() {
        return false;
    }

    /** Returns whether the exception itself says that the application's own client has gone. */
    protected boolean isHangUp(Throwable thrown) {
        return false;
    }

    protected @Nullable Object currentTrace() {
        return null;
    }

    /** Runs code with a trace as the thread's current one. */
    protected <T extends @Nullable Object> T inTrace(Object trace, Supplier<T> code) {
        return code.get();
    }

    /** Marks a trace with a call that was refused, timed out or went to a fallback. */
    protected void mark(Object trace, String name, Throwable thrown, Cause cause, boolean fallback) {}
}
