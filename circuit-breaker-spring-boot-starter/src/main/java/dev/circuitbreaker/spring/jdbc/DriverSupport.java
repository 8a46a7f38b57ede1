package dev.circuitbreaker.spring.jdbc;

import dev.circuitbreaker.spring.outcomes.SqlTrouble;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Which of JDBC's optional timeouts one data source's driver has. Catching "not supported" is not enough, since Hikari
 * closes a connection on that error. So they are tried once, before the application has the connection.
 */
final class DriverSupport {
    private static final int MAX_WRAPPERS = 10;

    enum Timeout {
        NETWORK,
        QUERY
    }

    private final Set<Timeout> missing = ConcurrentHashMap.newKeySet();
    private volatile boolean known;

    boolean has(Timeout timeout) {
        return !missing.contains(timeout);
    }

    /** Takes the error with which setting a timeout has failed. */
    void failed(Timeout timeout, Throwable error) {
        if (isUnsupported(error)) {
            missing.add(timeout);
        }
    }

    static boolean isUnsupported(Throwable error) {
        return error instanceof SQLFeatureNotSupportedException
                || error instanceof UnsupportedOperationException
                || error instanceof AbstractMethodError
                || (error instanceof SQLException sql
                        && String.valueOf(sql.getSQLState()).startsWith("0A"));
    }

    /** Tries the timeouts, unless that is done. Returns false if it has cost the connection. */
    boolean learnFrom(Connection connection, Duration timeout) throws SQLException {
        if (known) {
            return true;
        }
        Connection own = driversOwn(connection);
        try (Statement statement = own.createStatement()) {
            new DriverTimeouts(own, statement, timeout, this).close();
        } catch (SQLException failure) {
            if (SqlTrouble.is(failure)) {
                throw failure;
            }
        }
        boolean usable = !connection.isClosed();
        known = usable;
        return usable;
    }

    /** Returns the connection behind those wrappers that give it up, where the pool does not see an error. */
    static Connection driversOwn(Connection connection) {
        Connection inner = connection;
        try {
            for (int i = 0; i < MAX_WRAPPERS; i++) {
                Connection next = inner.unwrap(Connection.class);
                if (next == null || next == inner) {
                    break;
                }
                inner = next;
            }
        } catch (SQLException | RuntimeException | AbstractMethodError innermost) {
            // Unwrapping is optional too.
        }
        return inner;
    }
}
