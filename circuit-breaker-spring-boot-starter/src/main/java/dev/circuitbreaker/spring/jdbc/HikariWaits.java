package dev.circuitbreaker.spring.jdbc;

import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.pool.HikariPool;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Objects;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.util.ClassUtils;

/**
 * Keeps Hikari's own waits within the call timeout. An interrupt ends a wait for a free connection, but not the test of an
 * idle one, which on a frozen server is repeated for each until the pool's {@code connectionTimeout} is used up.
 *
 * <p>That setting is left alone, since it also bounds start-up work and every login. The pool takes a limit for one wait.
 */
final class HikariWaits {
    private final HikariDataSource source;
    private final long ownValidation;
    private volatile @Nullable Duration applied;

    private HikariWaits(HikariDataSource source) {
        this.source = source;
        this.ownValidation = source.getValidationTimeout();
    }

    /** Returns null unless it is a Hikari pool whose {@code getConnection} nobody has added to. */
    static @Nullable HikariWaits of(DataSource source, @Nullable Duration timeout) {
        if (!(source instanceof HikariDataSource pool)) {
            return null;
        }
        // A pool that has started has copied its properties, and a change would only hide that from UnboundedWaits.
        if (pool.getHikariPoolMXBean() == null && String.valueOf(pool.getJdbcUrl()).startsWith("jdbc:postgresql:")) {
            // A statement that has timed out waits for the server to confirm that, by default for ten seconds.
            pool.getDataSourceProperties().putIfAbsent("cancelSignalTimeout", "1");
        }
        Method lends = ClassUtils.getMethod(pool.getClass(), "getConnection", new Class<?>[0]);
        if (AopUtils.isAopProxy(pool) || lends.getDeclaringClass() != HikariDataSource.class) {
            return null;
        }
        HikariWaits waits = new HikariWaits(pool);
        waits.boundValidation(timeout);
        return waits;
    }

    Connection borrow(@Nullable Duration timeout) throws SQLException {
        if (!Objects.equals(timeout, applied)) {
            boundValidation(timeout);
        }
        return timeout != null
                        && timeout.toMillis() < source.getConnectionTimeout()
                        && !source.isClosed()
                        && source.getHikariPoolMXBean() instanceof HikariPool pool
                ? pool.getConnection(timeout.toMillis())
                : source.getConnection();
    }

    /** One test of a frozen connection then uses up the wait. A pool that is running reads this only every 30 seconds. */
    private synchronized void boundValidation(@Nullable Duration timeout) {
        long millis = timeout == null ? Long.MAX_VALUE : DriverTimeouts.wholeSeconds(timeout) * 1000L;
        source.setValidationTimeout(Math.min(ownValidation, millis));
        applied = timeout;
    }
}
