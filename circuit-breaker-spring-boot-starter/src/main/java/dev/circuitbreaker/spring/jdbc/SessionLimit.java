package dev.circuitbreaker.spring.jdbc;

import dev.circuitbreaker.spring.outcomes.SqlTrouble;
import dev.circuitbreaker.spring.setup.Library;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The server's own limit on a statement, for one loan. Most drivers run a query timeout beside that limit, but some put
 * it in the limit's place. With those, ours is set only where it is the stricter.
 */
final class SessionLimit {
    /** A driver that replaces the limit, the query that reads it in seconds, and what marks SQL that deals with it. */
    private record Dialect(Class<?> connection, String query, Pattern mention) {}

    private static final List<Dialect> DIALECTS = Stream.concat(
                    dialect(Library.MARIADB, "select @@max_statement_time", "max_(statement|execution)_time"),
                    dialect(
                            Library.H2,
                            "select cast(setting_value as double precision) / 1000 from information_schema.settings"
                                    + " where setting_name = 'QUERY_TIMEOUT'",
                            "set\\s+query_timeout"))
            .toList();

    /** The limit of each of the drivers' connections, so that only its first borrower asks the server. */
    private static final Map<Object, Double> SECONDS = Collections.synchronizedMap(new WeakHashMap<>());

    private final Dialect dialect;
    private final Object session;
    private boolean wins;

    private SessionLimit(Dialect dialect, Object session, boolean wins) {
        this.dialect = dialect;
        this.session = session;
        this.wins = wins;
    }

    private static Stream<Dialect> dialect(Library driver, String query, String mention) {
        return driver.isPresent()
                ? Stream.of(new Dialect(driver.type(), query, Pattern.compile(mention, Pattern.CASE_INSENSITIVE)))
                : Stream.empty();
    }

    /** Returns null if the driver leaves the limit alone. */
    static @Nullable SessionLimit of(Connection connection, Duration timeout, DriverSupport support)
            throws SQLException {
        for (Dialect dialect : DIALECTS) {
            Object session = sessionOf(connection, dialect.connection);
            if (session != null) {
                Double seconds = SECONDS.get(session);
                if (seconds == null) {
                    try (DriverTimeouts bounds = new DriverTimeouts(connection, null, timeout, support)) {
                        seconds = read(connection, dialect.query);
                    }
                    SECONDS.put(session, seconds);
                }
                return new SessionLimit(
                        dialect, session, seconds > 0 && seconds <= DriverTimeouts.wholeSeconds(timeout));
            }
        }
        return null;
    }

    private static @Nullable Object sessionOf(Connection connection, Class<?> type) {
        try {
            return connection.isWrapperFor(type) ? connection.unwrap(type) : null;
        } catch (SQLException | RuntimeException | AbstractMethodError opaque) {
            return null;
        }
    }

    private static double read(Connection connection, String query) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery(query)) {
            return row.next() ? row.getDouble(1) : 0;
        } catch (SQLException failure) {
            // MariaDB's driver may be talking to MySQL, which has no such limit.
            if (SqlTrouble.is(failure)) {
                throw failure;
            }
            return 0;
        }
    }

    /** Takes the application's SQL. If that deals with the limit, it has it for the rest of the loan. */
    void see(String sql) {
        if (dialect.mention.matcher(sql).find()) {
            wins = true;
            SECONDS.remove(session);
        }
    }

    /** Returns whether to set no query timeout. The network timeout still applies. */
    boolean wins() {
        return wins;
    }
}
