package dev.circuitbreaker.spring.http;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.engine.Call;
import dev.circuitbreaker.core.engine.Ending;
import dev.circuitbreaker.core.engine.Operation;
import dev.circuitbreaker.core.util.Causes;
import dev.circuitbreaker.spring.setup.ExceptionLists;
import java.net.ConnectException;
import java.net.NoRouteToHostException;
import java.net.URI;
import java.net.UnknownHostException;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpMethod;

/** One request with all its tries, and what the host did, as seen next to the connection. If it is asked again, the last time counts. */
abstract class Exchange<R> implements Operation<R> {
    private static final Set<String> IDEMPOTENT = Set.of("GET", "HEAD", "OPTIONS", "TRACE", "PUT", "DELETE");

    /** The most of a body that is copied for a retry. */
    static final int MOST_KEPT = 1 << 20;

    private final CircuitBreaker breaker;
    private final boolean retries;
    final boolean hasIdempotentMethod;

    /** Null while the host keeps the call waiting. */
    private volatile @Nullable Ending host = Ending.Known.UNRELATED;

    /** A client asks for the body once it has a connection. That shows even one that led only to a redirect. */
    private volatile boolean mayHaveConnected;

    private volatile boolean bodyIsSpent;

    private volatile @Nullable Call call;

    Exchange(CircuitBreaker breaker, HttpMethod method, boolean retries) {
        this.breaker = breaker;
        this.retries = retries;
        this.hasIdempotentMethod = IDEMPOTENT.contains(method.name());
    }

    /** Begins a try, in which the host has done nothing yet. */
    void begin() {
        call = Call.current();
        host = Ending.Known.UNRELATED;
    }

    void asked(URI address) {
        Call running = call;
        if (running != null) {
            running.goesTo(address);
        }

        host = null;
    }

    /** Returns whether it may be retried only if it has had no connection. */
    boolean watchesConnection() {
        return retries && !hasIdempotentMethod;
    }

    void connected() {
        mayHaveConnected = true;
    }

    void setBodySpent(boolean spent) {
        bodyIsSpent = spent;
    }

    void ended(Ending ending) {
        if (retries && !isFailureToConnect(ending)) {
            mayHaveConnected = true;
        }
        host = ending;
    }

    private static boolean isFailureToConnect(@Nullable Ending ending) {
        return ending instanceof Ending.Threw threw
                && Causes.of(threw.thrown())
                        .anyMatch(cause -> cause instanceof ConnectException
                                || cause instanceof UnknownHostException
                                || cause instanceof NoRouteToHostException
                                || cause.getClass().getSimpleName().endsWith("ConnectTimeoutException"));
    }

    @Override
    public boolean isIdempotent() {
        return retries;
    }

    @Override
    public boolean canRunAgain() {
        return !bodyIsSpent && (hasIdempotentMethod || (!mayHaveConnected && isFailureToConnect(host)));
    }

    /** An exception may be the application's own, so the host's part is judged in its place. */
    @Override
    public Ending endingOfThrown(Throwable thrown) {
        Ending seen = host;
        return seen != null && !ExceptionLists.isListed(breaker, thrown) ? seen : new Ending.Threw(thrown);
    }
}
