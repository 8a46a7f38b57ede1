package dev.circuitbreaker.spring.jdbc;

import static java.util.Objects.requireNonNull;

import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.pool.HikariPool;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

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
    private @Nullable Future<?> starting;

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
        if (pool.getHikariPoolMXBean() == null
                && String.valueOf(pool.getJdbcUrl()).startsWith("jdbc:postgresql:")) {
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
        if (timeout != null && source.getHikariPoolMXBean() == null) {
            awaitStart(timeout);
        }
        return timeout != null
                        && timeout.toMillis() < source.getConnectionTimeout()
                        && !source.isClosed()
                        && source.getHikariPoolMXBean() instanceof HikariPool pool
                ? pool.getConnection(timeout.toMillis())
                : source.getConnection();
    }

    /**
     * A pool's first borrower logs in by itself, under a lock that holds up all others, and no interrupt ends that. So one
     * thread of ours does it. Our interrupt is passed over, as a healthy start may outlast a short timeout.
     */
    private void awaitStart(Duration timeout) throws SQLException {
        Future<?> start = start();
        long end = System.nanoTime() + TimeUnit.SECONDS.toNanos(DriverTimeouts.wholeSeconds(timeout));
        boolean interrupted = false;
        try {
            while (true) {
                try {
                    start.get(end - System.nanoTime(), TimeUnit.NANOSECONDS);
                    return;
                } catch (InterruptedException later) {
                    interrupted = true;
                }
            }
        } catch (TimeoutException late) {
            throw new SQLTransientConnectionException("The pool has not started in time.", "08001", late);
        } catch (ExecutionException wrapper) {
            if (wrapper.getCause() instanceof SQLException failure) {
                throw failure;
            }
            ReflectionUtils.rethrowRuntimeException(requireNonNull(wrapper.getCause()));
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private synchronized Future<?> start() {
        if (starting == null || starting.isDone()) {
            SimpleAsyncTaskExecutor thread = new SimpleAsyncTaskExecutor("circuit-breaker-pool-start-");
            thread.setDaemon(true);
            starting = thread.submit(() -> {
                source.getConnection().close();
                return true;
            });
        }
        return starting;
    }

    /** One test of a frozen connection then uses up the wait. A pool that is running reads this only every 30 seconds. */
    private synchronized void boundValidation(@Nullable Duration timeout) {
        long millis = timeout == null ? Long.MAX_VALUE : DriverTimeouts.wholeSeconds(timeout) * 1000L;
        source.setValidationTimeout(Math.min(ownValidation, millis));
        applied = timeout;
    }
}
