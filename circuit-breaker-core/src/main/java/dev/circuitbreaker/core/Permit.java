package dev.circuitbreaker.core;

import dev.circuitbreaker.core.engine.Call;
import dev.circuitbreaker.core.engine.Ending;
import org.jspecify.annotations.Nullable;

/**
 * Permission to make one call, from {@link CircuitBreaker#acquire()}. Report its result exactly once, from any thread.
 *
 * <pre>{@code
 * Permit permit = breaker.acquire();
 * try {
 *     permit.returned(client.charge(order));
 * } catch (IOException e) {
 *     permit.threw(e);
 * } finally {
 *     permit.ignore(); // only the first report counts
 * }
 * }</pre>
 *
 * <p>{@link #returned} and {@link #threw} leave the verdict to the breaker's settings. {@link #success}, {@link #failure}
 * and {@link #ignore} give your own.
 *
 * <p>You run the call, so the breaker's call timeout does not apply to it.
 */
public final class Permit {
    final Call call;

    Permit(Call call) {
        this.call = call;
    }

    /** Counts a success. */
    public void success() {
        call.end(Ending.Known.SUCCEEDED);
    }

    /**
     * Counts a failure, whatever the exception lists say.
     *
     * @param cause what went wrong; only its class is kept
     */
    public void failure(Throwable cause) {
        call.end(new Ending.Failed(cause));
    }

    /** Counts neither a success nor a failure, as for a call that was cancelled. */
    public void ignore() {
        call.end(Ending.Known.CANCELLED);
    }

    /**
     * Counts a call that returned, as {@code execute} would.
     *
     * @param result what it returned
     */
    public void returned(@Nullable Object result) {
        call.end(new Ending.Returned(result));
    }

    /**
     * Counts a call that threw, as {@code execute} would.
     *
     * @param thrown what it threw
     * @return whether a catch-all fallback should answer: true for a failure and for another breaker's refusal
     */
    public boolean threw(Throwable thrown) {
        return call.threw(thrown, () -> this).needsFallback();
    }

    /**
     * Says that a stream has delivered its first item. That ends its timing, and is a probe's success. Report the
     * stream's end afterwards, as usual.
     */
    public void responded() {
        call.responded();
    }
}
