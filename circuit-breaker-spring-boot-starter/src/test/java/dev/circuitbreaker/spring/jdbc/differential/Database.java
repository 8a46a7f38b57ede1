package dev.circuitbreaker.spring.jdbc.differential;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;

/** A database with a driver, and the little SQL that differs. {@code slow} takes about as long as a {@link Wire} stalls. */
record Database(String name, String url, String session, String kill, String slow, String numbers) {
    static Database postgres(String url) {
        return new Database(
                "PostgreSQL",
                url,
                "select pg_backend_pid()",
                "select pg_terminate_backend(%d)",
                "select pg_sleep(2.5)",
                "select generate_series(1, 300)");
    }

    static Database mariaDb(String name, String url) {
        return new Database(
                name, url, "select connection_id()", "kill %d", "select sleep(2.5)", "select seq from seq_1_to_300");
    }

    /** It runs inside this JVM, for as long as some connection is open. */
    static Database h2() {
        return new Database(
                "H2",
                "jdbc:h2:mem:differential",
                "select session_id()",
                "select abort_session(%d)",
                "select count(pause(2)) from system_range(1, 1250)",
                "select x from system_range(1, 300)");
    }

    boolean isRemote() {
        return url.contains("//");
    }

    /** Runs a statement past every pool, breaker and fault, and returns its first column. */
    List<Long> direct(String sql) throws SQLException {
        List<Long> column = new ArrayList<>();
        try (Connection connection = DriverManager.getConnection(url);
                Statement statement = connection.createStatement()) {
            if (statement.execute(sql)) {
                ResultSet rows = statement.getResultSet();
                while (rows.next()) {
                    if (rows.getObject(1) instanceof Number number) {
                        column.add(number.longValue());
                    }
                }
            }
        }
        return column;
    }

    @Override
    public String toString() {
        return name;
    }
}
