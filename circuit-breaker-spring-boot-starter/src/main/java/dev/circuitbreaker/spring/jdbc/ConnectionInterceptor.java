package dev.circuitbreaker.spring.jdbc;

import static java.util.Objects.requireNonNull;

import dev.circuitbreaker.core.CallHandler;
import dev.circuitbreaker.core.CallKind;
import dev.circuitbreaker.core.CallTimeoutException;
import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.core.Ending;
import dev.circuitbreaker.core.Integration;
import dev.circuitbreaker.core.RunningCall;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;

/** Starts a call at each {@code getConnection}. The connection that it gives out ends the call when it is closed. */
final class ConnectionInterceptor implements MethodInterceptor {
    /** The breaker that this thread is getting a connection through. A listed data source may lead to another. */
    private static final ThreadLocal<@Nullable CircuitBreaker> ASKING = new ThreadLocal<>();

    private final Supplier<@Nullable Loans> loans;
    private final @Nullable HikariWaits hikari;

    /** {@code loans} gives null for as long as calls are to go unprotected. */
    ConnectionInterceptor(Supplier<@Nullable Loans> loans, @Nullable HikariWaits hikari) {
        this.loans = loans;
        this.hikari = hikari;
    }

    /** Returns the timeout that ends calls, if any. */
    static @Nullable Duration timeoutOf(CircuitBreakerConfig config) {
        return config.mode() == CircuitBreakerConfig.Mode.ENFORCE
                ? config.callTimeout().orElse(null)
                : null;
    }

    @Override
    public @Nullable Object invoke(MethodInvocation call) throws Throwable {
        String name = call.getMethod().getName();
        Object[] arguments = call.getArguments();
        if (name.equals("getConnection")) {
            Loans lender = loans.get();
            return lender == null ? call.proceed() : lend(lender, call);
        }
        if (name.equals("unwrap") && arguments.length == 1 && arguments[0] instanceof Class<?> wanted) {
            // The pool itself would lend unprotected connections, and would not know ours.
            Object proxy = ((ProxyMethodInvocation) call).getProxy();
            Object found = call.proceed();
            return found == call.getThis() && wanted.isInstance(proxy) ? proxy : found;
        }
        JdbcWrapper given = arguments.length == 1 ? JdbcWrapper.behind(arguments[0]) : null;
        if (given == null) {
            return call.proceed();
        }
        // A pool takes a connection in order to evict it, and knows only its own.
        arguments[0] = given.real;
        Object result = call.proceed();
        given.loan.end(true);
        return result;
    }

    private Object lend(Loans lender, MethodInvocation call) throws Throwable {
        CircuitBreaker breaker = lender.breaker;
        Duration timeout = timeoutOf(breaker.getConfig());
        CircuitBreaker outer = ASKING.get();
        if (breaker == outer) {
            return borrow(call, timeout);
        }
        lender.reclaim();
        RunningCall running;
        try {
            running = RunningCall.start(breaker, CallKind.BLOCKING);
        } catch (CircuitBreakerException refusal) {
            if (HealthChecks.isAsking()) {
                return borrow(call, timeout);
            }
            Integration.traceAndLog(breaker, null, refusal, CallHandler.Cause.REFUSED, false);
            throw refusal;
        }
        ASKING.set(breaker);
        long start = System.nanoTime();
        try {
            Connection connection = running.callInTime(() -> borrow(call, timeout));
            running.shareWithThread();
            Loan loan = new Loan(connection, running, breaker, timeout, lender);
            lender.add(loan);
            return new JdbcWrapper(loan, connection, null).proxy;
        } catch (Throwable thrown) {
            // The pool's wait and our interrupt end together, and the caller is told the same whichever is first.
            Throwable told = thrown instanceof SQLException
                            && timeout != null
                            && DriverTimeouts.hasPassed(start, timeout.toMillis())
                    ? new CallTimeoutException(breaker.getName(), timeout, thrown)
                    : thrown;
            if (told instanceof CallTimeoutException) {
                running.fail(told);
                Integration.traceAndLog(breaker, null, told, CallHandler.Cause.TIMED_OUT, false);
            }
            running.end(new Ending.Threw(told));
            throw told;
        } finally {
            ASKING.set(outer);
        }
    }

    private Connection borrow(MethodInvocation call, @Nullable Duration timeout) throws Throwable {
        return hikari != null && call.getArguments().length == 0
                ? hikari.borrow(timeout)
                : (Connection) requireNonNull(call.proceed());
    }
}
