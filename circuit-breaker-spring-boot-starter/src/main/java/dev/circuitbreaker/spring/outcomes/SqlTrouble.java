package dev.circuitbreaker.spring.outcomes;

import static dev.circuitbreaker.spring.outcomes.SqlErrors.MYSQL;
import static dev.circuitbreaker.spring.outcomes.SqlErrors.ORACLE;
import static dev.circuitbreaker.spring.outcomes.SqlErrors.SQL_SERVER;
import static dev.circuitbreaker.spring.outcomes.SqlErrors.codes;
import static dev.circuitbreaker.spring.outcomes.SqlErrors.states;

import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.SQLRecoverableException;
import java.sql.SQLTimeoutException;
import java.sql.SQLTransactionRollbackException;
import java.sql.SQLTransientConnectionException;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Internal. Tells a lost connection, a timeout or a lack of resources from the errors with which a working database answers.
 *
 * <p>Spring's translation does not serve. It needs a connection to learn the vendor, lists no code for a full disk or a
 * lack of memory, and takes MariaDB's bad data for a lost connection.
 */
public final class SqlTrouble {
    private static final List<Predicate<SQLException>> LOST = List.of(
            SQLRecoverableException.class::isInstance,
            SQLNonTransientConnectionException.class::isInstance,
            // The standard's class, and PostgreSQL's shutdowns and timeouts that end the session.
            states("08...|57P..|25P0[34]"),
            // From here on, sessions that the server has killed.
            codes(MYSQL + "|70100", 1927, 3169),
            codes(SQL_SERVER + "|42000", 596, 6005),
            codes(ORACLE, 1012, 2396, 2399, 3135));

    private static final List<Predicate<SQLException>> TIMED_OUT = List.of(
            SQLTimeoutException.class::isInstance,
            // Cancellation, in the words of PostgreSQL and DB2, of ODBC, and of MySQL.
            states("57...|HYT..|HY008|70100"),
            // PostgreSQL has the same state for NOWAIT, which is an answer.
            states("55P03").and(error -> String.valueOf(error.getMessage()).contains("lock timeout")),
            // A wait for a lock, and a statement.
            codes(MYSQL, 1205, 3024),
            // Connector/J's wait for a lock. Only the type tells it from SQL Server's deadlock.
            codes("40001", 1205).and(SQLTransactionRollbackException.class::isInstance),
            codes(SQL_SERVER + "|42000", 1222),
            codes(ORACLE, 51, 3156, 4021, 30006),
            codes("42000", 2049), // Oracle's wait for a distributed lock
            SqlTrouble::isPoolTimeout);

    private static final List<Predicate<SQLException>> EXHAUSTED = List.of(
            // Resources, system errors, ODBC's memory, and H2's files and memory.
            states("53...|58...|HY001|90028|90031|90108"),
            codes(MYSQL, 3, 1021, 1026, 1030, 1114, 1197, 3019, 3675), // disk and logs
            codes(MYSQL, 5, 1041, 1135, 1206, 1637, 3015), // memory, threads, locks and transactions
            codes(MYSQL + "|42000", 1040, 1203, 1226, 1461), // connections, quotas and prepared statements
            codes(SQL_SERVER, 1101), // disk; beside 42000 it is MySQL's bad default
            codes(SQL_SERVER + "|42000", 1105, 3958, 9002, 40544), // disk and logs
            codes(SQL_SERVER + "|42000", 701, 802, 1204, 8645, 8651), // memory and locks
            codes(SQL_SERVER + "|42000", 10928, 10929, 17809, 40197, 40501, 40613), // connections and Azure's limits
            codes(ORACLE, 257, 1114, 1536, 30036), // archive, disk, quota and undo
            codes(ORACLE, 1650, 1651, 1652, 1653, 1654, 1655, 1658, 1659, 1683, 1688, 1691, 1692), // tablespaces
            codes(ORACLE, 4030, 4031, 4036), // memory
            codes(ORACLE, 18, 20, 1000, 2391, 12516, 12519, 12520)); // sessions and cursors

    private static final List<Predicate<SQLException>> ALL =
            Stream.of(LOST, TIMED_OUT, EXHAUSTED).flatMap(List::stream).toList();

    private SqlTrouble() {}

    /** Whether it is a lost connection, a timeout, a cancellation or a lack of resources. */
    public static boolean is(SQLException failure) {
        return isIn(failure);
    }

    /** Whether the connection itself is gone. */
    public static boolean isLost(SQLException failure) {
        return SqlErrors.anyIn(failure, LOST);
    }

    static boolean isIn(Throwable thrown) {
        return SqlErrors.anyIn(thrown, ALL);
    }

    /** It has no state, or its cause's. The type is no proof, as MariaDB's driver gives it to any state it does not know. */
    private static boolean isPoolTimeout(SQLException error) {
        String state = error.getSQLState();
        return error instanceof SQLTransientConnectionException
                && (state == null
                        || (error.getCause() instanceof SQLException last && state.equals(last.getSQLState())));
    }
}
