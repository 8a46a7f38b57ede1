package dev.circuitbreaker.sample;

import com.zaxxer.hikari.HikariDataSource;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Map;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RestController;

/** Stands in for somebody else's forgotten transaction, which holds a lock that every order needs. */
@RestController
class DatabaseController implements AutoCloseable {
    private final Connection other;

    DatabaseController(HikariDataSource pool) throws SQLException {
        other = DriverManager.getConnection(pool.getJdbcUrl(), pool.getUsername(), pool.getPassword());
        other.setAutoCommit(false);
    }

    @PutMapping("/database/{mood:up|hung}")
    synchronized Map<String, String> set(@PathVariable String mood) throws SQLException {
        if (mood.equals("up")) {
            other.rollback();
        } else {
            try (Statement statement = other.createStatement()) {
                statement.execute("select latest from order_numbers for update");
            }
        }
        return Map.of("database", mood);
    }

    @Override
    public void close() throws SQLException {
        other.close();
    }
}
