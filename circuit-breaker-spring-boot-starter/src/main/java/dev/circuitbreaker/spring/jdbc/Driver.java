package dev.circuitbreaker.spring.jdbc;

import java.sql.Connection;
import java.sql.Statement;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A connection as the pool gave it, with what is known of the timeouts that may be set on it. */
record Driver(
        Connection connection,
        DriverSupport support,
        @Nullable SessionLimit limit) {
    /** Sets the timeouts for one call. {@code statement} is one that is about to run. */
    DriverTimeouts bound(@Nullable Statement statement, Duration timeout) {
        return new DriverTimeouts(connection, limit != null && limit.wins() ? null : statement, timeout, support);
    }

    /** Takes SQL that the application is handing to the driver. */
    void see(String sql) {
        if (limit != null) {
            limit.see(sql);
        }
    }
}
