package dev.circuitbreaker.spring.http;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.engine.Ending;
import dev.circuitbreaker.core.engine.Operation;
import dev.circuitbreaker.spring.setup.ExceptionLists;
import org.jspecify.annotations.Nullable;

/** What the host did in one call, as seen next to the connection. If it is asked again, the last time counts. */
abstract class Exchange<R> implements Operation<R> {
    private final CircuitBreaker breaker;
    /** Null while the host keeps the call waiting. */
    private volatile @Nullable Ending host = Ending.Known.UNRELATED;

    Exchange(CircuitBreaker breaker) {
        this.breaker = breaker;
    }

    void asked() {
        host = null;
    }

    void ended(Ending ending) {
        host = ending;
    }

    /** An exception may be the application's own, so the host's part is judged in its place. */
    @Override
    public Ending endingOfThrown(Throwable thrown) {
        Ending seen = host;
        return seen != null && !ExceptionLists.isListed(breaker, thrown) ? seen : new Ending.Threw(thrown);
    }
}
