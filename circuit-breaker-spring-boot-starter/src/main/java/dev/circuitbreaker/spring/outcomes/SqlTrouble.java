package dev.circuitbreaker.spring.outcomes;

import dev.circuitbreaker.spring.setup.Causes;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.SQLRecoverableException;
import java.sql.SQLTimeoutException;
import java.sql.SQLTransientConnectionException;
import java.util.regex.Pattern;

/** Internal. Tells a lost connection, a timeout or a lack of resources from the errors with which a working database answers. */
public final class SqlTrouble {
    /** The classes for connections, resources, cancellation and shutdown, system errors, and ODBC's timeouts. */
    private static final Pattern STATES = Pattern.compile("(08|53|57|58)...|HYT..|HY008");

    /** PostgreSQL's state for {@code lock_timeout}, and also for {@code NOWAIT}, which is an answer. */
    private static final String LOCK_NOT_AVAILABLE = "55P03";

    private SqlTrouble() {}

    /** Whether the connection itself is gone. */
    public static boolean isLost(SQLException failure) {
        return Causes.of(failure)
                .anyMatch(cause -> cause instanceof SQLRecoverableException
                        || cause instanceof SQLNonTransientConnectionException
                        || (cause instanceof SQLException sql
                                && String.valueOf(sql.getSQLState()).matches("08...|57P..")));
    }

    /** Whether it is a lost connection, a timeout, a cancellation or a lack of resources. */
    public static boolean is(SQLException failure) {
        return Causes.of(failure).anyMatch(cause -> cause instanceof SQLException sql && isItself(sql));
    }

    private static boolean isItself(SQLException failure) {
        String state = String.valueOf(failure.getSQLState());
        return failure instanceof SQLTimeoutException
                || failure instanceof SQLTransientConnectionException
                || failure instanceof SQLNonTransientConnectionException
                || failure instanceof SQLRecoverableException
                || STATES.matcher(state).matches()
                || (state.equals(LOCK_NOT_AVAILABLE)
                        && String.valueOf(failure.getMessage()).contains("timeout"));
    }
}
