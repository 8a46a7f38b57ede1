package dev.circuitbreaker.spring.jdbc;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.Ticker;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/**
 * The connections that one breaker and its keys have lent. A pool can take a connection back without a word to us, so the next borrower
 * looks for those and ends their calls. It ends those of idle connections too: they may have been leaked, and some pools
 * reclaim leaks only when somebody borrows, which a full breaker would prevent.
 */
final class Loans {
    private static final long LOOK_EVERY = TimeUnit.MILLISECONDS.toNanos(100);
    private static final long LONGEST_IDLE = TimeUnit.MINUTES.toNanos(1);

    final CircuitBreaker breaker;
    private final Ticker ticker;
    private final Map<Loan, Seen> open = new ConcurrentHashMap<>();
    private volatile long lookedAt;

    private record Seen(int activity, long since) {}

    Loans(CircuitBreaker breaker, Ticker ticker) {
        this.breaker = breaker;
        this.ticker = ticker;
        this.lookedAt = ticker.nanos();
    }

    void add(Loan loan) {
        open.put(loan, new Seen(loan.activity(), ticker.nanos()));
    }

    void remove(Loan loan) {
        open.remove(loan);
    }

    /** Looks now and then, and whenever the breaker that is about to be asked would refuse. */
    void reclaim(CircuitBreaker asked) {
        long now = ticker.nanos();
        if (now - lookedAt < LOOK_EVERY && asked.canExecute()) {
            return;
        }
        lookedAt = now;
        open.forEach((loan, seen) -> {
            int activity = loan.activity();
            // A connection that is waiting for its server is left alone, since even isClosed may then block.
            boolean waiting = activity % 2 != 0;
            if (activity != seen.activity) {
                open.replace(loan, new Seen(activity, now));
            }
            if (!waiting && ((activity == seen.activity && now - seen.since >= LONGEST_IDLE) || loan.isClosed())) {
                loan.end(false);
            }
        });
    }
}
