package dev.circuitbreaker.spring.jdbc;

import static dev.circuitbreaker.spring.jdbc.DriverSupport.Timeout.NETWORK;
import static dev.circuitbreaker.spring.jdbc.DriverSupport.Timeout.QUERY;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.spring.outcomes.SqlTrouble;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * JDBC's own timeouts, set for one call to the driver. Drivers ignore an interrupt, or lose the connection to it. The query
 * timeout cancels a statement on the server. The network timeout, a little later, is for a server that does not answer.
 *
 * <p>They are in force only while we watch. One that fired in a vendor's own API could leave the connection a reply behind,
 * with nobody to keep it out of the pool.
 */
final class DriverTimeouts implements AutoCloseable {
    private static final int GRACE_MILLIS = 500;

    /** Drivers time themselves by a coarser clock. */
    private static final int TOLERANCE_MILLIS = 50;

    /** The most whose milliseconds fit an int. */
    private static final int MAX_SECONDS = 1_000_000;

    private static final int UNCHANGED = -1;

    private final Connection connection;
    private final @Nullable Statement statement;
    private final Duration timeout;
    private final DriverSupport support;
    private final int seconds;
    private final long start = System.nanoTime();
    private int ownNetworkTimeout = UNCHANGED;
    private int ownQueryTimeout = UNCHANGED;
    private @Nullable SQLException loss;

    /** Sets them, except where the application's own are as short or shorter. {@code statement} is one that is about to run. */
    DriverTimeouts(Connection connection, @Nullable Statement statement, Duration timeout, DriverSupport support) {
        this.support = support;
        this.connection = connection;
        this.statement = statement;
        this.timeout = timeout;
        this.seconds = wholeSeconds(timeout);
        ifPossible(NETWORK, () -> {
            int own = connection.getNetworkTimeout();
            if (own == 0 || own > networkMillis()) {
                connection.setNetworkTimeout(Runnable::run, networkMillis());
                ownNetworkTimeout = own;
            }
        });
        if (statement != null) {
            ifPossible(QUERY, () -> {
                int own = statement.getQueryTimeout();
                if (own == 0 || own > seconds) {
                    statement.setQueryTimeout(seconds);
                    ownQueryTimeout = own;
                }
            });
        }
    }

    /** Returns a timeout in JDBC's unit, rounded up. */
    static int wholeSeconds(Duration timeout) {
        return (int) Math.min(timeout.minusNanos(1).toSeconds() + 1, MAX_SECONDS);
    }

    /** Returns whether so long has passed since a reading of {@link System#nanoTime} that a driver's timer may have fired. */
    static boolean hasPassed(long start, long millis) {
        return Duration.ofNanos(System.nanoTime() - start).toMillis() + Math.min(TOLERANCE_MILLIS, millis / 10)
                >= millis;
    }

    boolean mayHaveCancelled() {
        return ownQueryTimeout != UNCHANGED && hasPassed(start, timeout.toMillis());
    }

    boolean mayHaveCutOff() {
        return ownNetworkTimeout != UNCHANGED && hasPassed(start, networkMillis());
    }

    /** Returns the error, if setting a timeout showed the connection to be lost. A pool may say so only once. */
    @Nullable
    SQLException loss() {
        return loss;
    }

    private int networkMillis() {
        return seconds * 1000 + GRACE_MILLIS;
    }

    @Override
    public void close() {
        if (statement != null && ownQueryTimeout != UNCHANGED) {
            ifPossible(QUERY, () -> statement.setQueryTimeout(ownQueryTimeout));
        }
        if (ownNetworkTimeout != UNCHANGED) {
            ifPossible(NETWORK, () -> connection.setNetworkTimeout(Runnable::run, ownNetworkTimeout));
        }
    }

    private void ifPossible(DriverSupport.Timeout kind, CircuitBreaker.Action<SQLException> step) {
        try {
            if (support.has(kind)) {
                step.run();
            }
        } catch (SQLException | RuntimeException | AbstractMethodError impossible) {
            // The driver lacks this timeout, or the connection is lost, and then the application's own call says so.
            support.failed(kind, impossible);
            if (impossible instanceof SQLException failure && SqlTrouble.isLost(failure)) {
                loss = failure;
            }
        }
    }
}
