package dev.circuitbreaker.spring.jdbc;

import com.zaxxer.hikari.HikariDataSource;
import java.time.Duration;
import java.util.Objects;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * Keeps Hikari's own waits within the call timeout. An interrupt ends a wait for a free connection, but not the test of an
 * idle one, which on a frozen server is repeated for each until the pool's {@code connectionTimeout} is used up.
 */
final class HikariWaits implements Consumer<@Nullable Duration> {
    /** Hikari accepts no less. */
    private static final long MIN_MILLIS = 250;
    /** Lets our interrupt come first where it can, so that the caller sees a timeout of ours. */
    private static final long GRACE_MILLIS = 100;

    private final HikariDataSource pool;
    private final long ownWait;
    private final long ownValidation;
    private volatile @Nullable Duration applied;

    private HikariWaits(HikariDataSource pool) {
        this.pool = pool;
        this.ownWait = pool.getConnectionTimeout();
        this.ownValidation = pool.getValidationTimeout();
    }

    static Consumer<@Nullable Duration> of(DataSource source) {
        if (!(source instanceof HikariDataSource pool)) {
            return timeout -> {};
        }
        if (String.valueOf(pool.getJdbcUrl()).startsWith("jdbc:postgresql:")) {
            // A statement that has timed out waits for the server to confirm that, by default for ten seconds.
            pool.getDataSourceProperties().putIfAbsent("cancelSignalTimeout", "1");
        }
        return new HikariWaits(pool);
    }

    @Override
    public void accept(@Nullable Duration timeout) {
        if (!Objects.equals(timeout, applied)) {
            apply(timeout);
        }
    }

    private synchronized void apply(@Nullable Duration timeout) {
        long millis = timeout == null ? Long.MAX_VALUE : Math.max(MIN_MILLIS, timeout.toMillis() + GRACE_MILLIS);
        pool.setConnectionTimeout(Math.min(ownWait, millis));
        pool.setValidationTimeout(Math.min(ownValidation, millis));
        applied = timeout;
    }
}
