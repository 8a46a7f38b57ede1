package dev.circuitbreaker.spring.http;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.spring.setup.ExceptionLists;
import org.jspecify.annotations.Nullable;

/** What the host did in one call, as seen next to the connection. If it is asked again, the last time counts. */
final class Exchange {
    private final CircuitBreaker breaker;
    /** Null while the host keeps the call waiting. */
    private volatile @Nullable Object host = Outcome.IGNORED;

    Exchange(CircuitBreaker breaker) {
        this.breaker = breaker;
    }

    void asked() {
        host = null;
    }

    void ended(Object evidence) {
        host = evidence;
    }

    /** An exception may be the application's own, so the host's part is judged in its place. */
    @Nullable
    Object evidence(@Nullable Object ending) {
        Object seen = host;
        return seen != null && ending instanceof Throwable thrown && !ExceptionLists.isListed(breaker, thrown)
                ? seen
                : ending;
    }
}
