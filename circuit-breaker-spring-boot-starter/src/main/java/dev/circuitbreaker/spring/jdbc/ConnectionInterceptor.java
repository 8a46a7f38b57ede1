package dev.circuitbreaker.spring.jdbc;

import static java.util.Objects.requireNonNull;

import dev.circuitbreaker.core.CallHandler;
import dev.circuitbreaker.core.CallTimeoutException;
import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.core.Integration;
import dev.circuitbreaker.core.Permit;
import dev.circuitbreaker.spring.setup.Library;
import java.sql.Connection;
import java.time.Duration;
import java.util.function.Consumer;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/** Starts a call at each {@code getConnection}. The connection that it gives out ends the call when it is closed. */
final class ConnectionInterceptor implements MethodInterceptor {
    /** The breaker that this thread is getting a connection through. A listed data source may lead to another. */
    private static final ThreadLocal<@Nullable CircuitBreaker> ASKING = new ThreadLocal<>();

    private static final int FRAMES_TO_HEALTH_CHECK = 24;

    private final Supplier<@Nullable CircuitBreaker> breakers;
    private final Consumer<@Nullable Duration> poolWaits;

    /** {@code breakers} gives null for as long as calls are to go unprotected. */
    ConnectionInterceptor(DataSource source, Supplier<@Nullable CircuitBreaker> breakers) {
        this.breakers = breakers;
        this.poolWaits = Library.HIKARI.isPresent() ? HikariWaits.of(source) : timeout -> {};
    }

    @Override
    public @Nullable Object invoke(MethodInvocation call) throws Throwable {
        CircuitBreaker breaker = call.getMethod().getName().equals("getConnection") ? breakers.get() : null;
        if (breaker == null) {
            return call.proceed();
        }
        CircuitBreakerConfig config = breaker.getConfig();
        Duration timeout = config.mode() == CircuitBreakerConfig.Mode.ENFORCE
                ? config.callTimeout().orElse(null)
                : null;
        poolWaits.accept(timeout);
        CircuitBreaker outer = ASKING.get();
        if (breaker == outer) {
            return call.proceed();
        }
        Permit permit;
        try {
            permit = breaker.acquire();
        } catch (CircuitBreakerException refusal) {
            if (isHealthCheck()) {
                return call.proceed();
            }
            Integration.traceAndLog(breaker, null, refusal, CallHandler.Cause.REFUSED, false);
            throw refusal;
        }
        ASKING.set(breaker);
        try {
            Connection connection = (Connection) requireNonNull(Integration.callInTime(permit, call::proceed));
            Integration.shareWithThread(permit);
            return new ProtectedConnection(connection, permit, breaker, timeout).proxy();
        } catch (Throwable thrown) {
            permit.threw(thrown);
            if (thrown instanceof CallTimeoutException) {
                Integration.traceAndLog(breaker, null, thrown, CallHandler.Cause.TIMED_OUT, false);
            }
            throw thrown;
        } finally {
            ASKING.set(outer);
        }
    }

    /**
     * Boot's health check must tell how the database is, or a limit or a hold would take every instance out of service. It
     * is built inside another bean, from the same data source as everything else, so only the stack shows it.
     */
    private static boolean isHealthCheck() {
        return StackWalker.getInstance()
                .walk(frames -> frames.limit(FRAMES_TO_HEALTH_CHECK)
                        .anyMatch(frame -> frame.getClassName().endsWith(".DataSourceHealthIndicator")));
    }
}
