package dev.circuitbreaker.spring.jdbc;

import dev.circuitbreaker.core.CallHandler;
import dev.circuitbreaker.core.CallTimeoutException;
import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.Integration;
import dev.circuitbreaker.core.Permit;
import dev.circuitbreaker.spring.outcomes.SqlTrouble;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.Statement;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.datasource.ConnectionProxy;
import org.springframework.jdbc.support.JdbcUtils;

/**
 * One call through a data source, from {@code getConnection} to {@code close}. It notes trouble on the connection and its
 * statements, and reports at the end.
 *
 * <p>Statements are bounded by JDBC's own means, since drivers ignore an interrupt or lose the connection to it. The query
 * timeout cancels the statement on the server. The network timeout, a little later, is for a server that does not answer.
 */
final class ProtectedConnection implements InvocationHandler {
    private static final int GRACE_MILLIS = 500;
    private static final int UNCHANGED = -1;

    private final Connection target;
    private final Permit permit;
    private final CircuitBreaker breaker;
    private final @Nullable Duration timeout;
    private final Connection proxy;

    /** The timeout in JDBC's unit, rounded up, or zero. */
    private final int seconds;

    private int ownNetworkTimeout = UNCHANGED;
    private volatile @Nullable Exception trouble;
    /** The application has cancelled a statement, which looks like a timeout. */
    private volatile boolean cancelled;

    ProtectedConnection(Connection target, Permit permit, CircuitBreaker breaker, @Nullable Duration timeout) {
        this.target = target;
        this.permit = permit;
        this.breaker = breaker;
        this.timeout = timeout;
        this.seconds =
                timeout == null ? 0 : (int) Math.min(timeout.minusNanos(1).toSeconds() + 1, 1_000_000);
        this.proxy = (Connection) proxy(ConnectionProxy.class, this);
    }

    /** Returns the connection for the application. If that fails, the real one has been closed. */
    Connection proxy() throws SQLException {
        try {
            int own = seconds == 0 ? UNCHANGED : target.getNetworkTimeout();
            int ours = seconds * 1000 + GRACE_MILLIS;
            if (own == 0 || own > ours) {
                target.setNetworkTimeout(Runnable::run, ours);
                ownNetworkTimeout = own;
            }
        } catch (SQLFeatureNotSupportedException | UnsupportedOperationException | AbstractMethodError unsupported) {
            // The query timeout is all that this driver offers.
        } catch (SQLException | RuntimeException broken) {
            JdbcUtils.closeConnection(target);
            throw broken;
        }
        return proxy;
    }

    @Override
    public @Nullable Object invoke(Object self, Method method, Object @Nullable [] arguments) throws Throwable {
        return switch (method.getName()) {
            case "getTargetConnection" -> target;
            case "close", "abort" -> end(method, arguments);
            // The server rolls back a connection that it has lost, and an error here would hide the timeout.
            case "rollback" ->
                arguments == null && trouble instanceof CallTimeoutException && target.isClosed()
                        ? null
                        : pass(self, target, method, arguments);
            default -> {
                Object result = pass(self, target, method, arguments);
                yield result instanceof Statement statement
                                && method.getReturnType().isInterface()
                        ? proxy(
                                method.getReturnType(),
                                (it, called, given) -> onStatement(it, statement, called, given))
                        : result;
            }
        };
    }

    private @Nullable Object onStatement(Object self, Statement statement, Method method, Object @Nullable [] arguments)
            throws Throwable {
        String called = method.getName();
        if (called.equals("getConnection")) {
            return proxy;
        }
        if (called.equals("cancel")) {
            cancelled = true;
        }
        if (timeout == null || !called.startsWith("execute")) {
            return pass(self, statement, method, arguments);
        }
        int own = statement.getQueryTimeout();
        if (own > 0 && own < seconds) {
            return pass(self, statement, method, arguments);
        }
        statement.setQueryTimeout(seconds);
        long start = System.nanoTime();
        try {
            return pass(self, statement, method, arguments);
        } catch (SQLException failure) {
            // Drivers time themselves by a coarser clock.
            boolean late =
                    Duration.ofNanos(System.nanoTime() - start).plusMillis(50).compareTo(timeout) >= 0;
            if (own == seconds || !late || !SqlTrouble.is(failure)) {
                throw failure;
            }
            CallTimeoutException ended = new CallTimeoutException(breaker.getName(), timeout, failure);
            Integration.traceAndLog(breaker, null, ended, CallHandler.Cause.TIMED_OUT, false);
            trouble = ended;
            throw ended;
        } finally {
            // Some drivers keep it for the whole connection.
            unlessLost(() -> statement.setQueryTimeout(own));
        }
    }

    private @Nullable Object end(Method method, Object @Nullable [] arguments) throws Throwable {
        try {
            int own = ownNetworkTimeout;
            if (own != UNCHANGED && arguments == null) {
                ownNetworkTimeout = UNCHANGED;
                unlessLost(() -> target.setNetworkTimeout(Runnable::run, own));
            }
            return pass(proxy, target, method, arguments);
        } finally {
            Exception seen = trouble;
            if (seen == null) {
                permit.success();
            } else if (seen instanceof CallTimeoutException) {
                permit.failure(seen);
            } else {
                permit.threw(seen);
            }
        }
    }

    /** Makes the call on the real object. {@code self} is the proxy that stands for that. */
    private @Nullable Object pass(Object self, Object real, Method method, Object @Nullable [] arguments)
            throws Throwable {
        if (arguments != null && method.getName().equals("equals")) {
            return self == arguments[0];
        }
        if (arguments != null && method.getName().equals("unwrap") && ((Class<?>) arguments[0]).isInstance(self)) {
            return self;
        }
        try {
            return method.invoke(real, arguments);
        } catch (InvocationTargetException wrapper) {
            if (trouble == null
                    && !cancelled
                    && wrapper.getCause() instanceof SQLException failure
                    && SqlTrouble.is(failure)) {
                trouble = failure;
            }
            throw wrapper.getTargetException();
        }
    }

    private static void unlessLost(CircuitBreaker.Action<SQLException> restore) {
        try {
            restore.run();
        } catch (SQLException | RuntimeException lost) {
            // A connection that is lost will not be used again, and its caller has the better exception.
        }
    }

    private static Object proxy(Class<?> type, InvocationHandler handler) {
        return Proxy.newProxyInstance(ProtectedConnection.class.getClassLoader(), new Class<?>[] {type}, handler);
    }
}
