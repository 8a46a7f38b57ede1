package dev.circuitbreaker.spring.jdbc;

import static java.util.Objects.requireNonNull;

import dev.circuitbreaker.core.CallTimeoutException;
import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.core.engine.Call;
import dev.circuitbreaker.core.engine.Cause;
import dev.circuitbreaker.core.engine.Ending;
import dev.circuitbreaker.core.engine.Fallbacks;
import dev.circuitbreaker.core.engine.Gate;
import dev.circuitbreaker.core.util.Causes;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.support.JdbcUtils;

/** Starts a call at each {@code getConnection}. The connection that it gives out ends the call when it is closed. */
final class ConnectionInterceptor implements MethodInterceptor {
    /** Whom this thread is getting a connection through. A listed data source may lead to another. */
    private static final ThreadLocal<@Nullable Loans> ASKING = new ThreadLocal<>();

    private final Supplier<@Nullable Loans> loans;
    private final Routes routes;
    private final @Nullable HikariWaits hikari;

    /** {@code loans} gives null for as long as calls are to go unprotected. */
    ConnectionInterceptor(Supplier<@Nullable Loans> loans, Routes routes, @Nullable HikariWaits hikari) {
        this.loans = loans;
        this.routes = routes;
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
        if (name.equals("getConnection")
                && Connection.class.isAssignableFrom(call.getMethod().getReturnType())) {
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
        Duration timeout = timeoutOf(lender.breaker.getConfig());
        Loans outer = ASKING.get();
        Routes.Choice choice = lender == outer ? null : routes.choose(call.getMethod());
        if (choice == null || choice.target() instanceof LazyConnectionDataSourceProxy) {
            return borrow(call, choice == null ? null : choice.target(), timeout);
        }
        Gate gate = Gate.of(lender.breaker).service().keys().get(choice.route().key());
        lender.reclaim(choice.route().key() == null ? lender.breaker : (CircuitBreaker) gate.handle());
        Call running = gate.enter(Call.Style.LOAN);
        if (running.isRefused()) {
            CircuitBreakerException refusal = running.refusal();
            Fallbacks.mark(gate, null, refusal, Cause.REFUSED, false);
            throw refusal;
        }
        ASKING.set(lender);
        long start = System.nanoTime();
        try {
            Driver driver = running.run(() -> connect(call, choice, timeout));
            running.lent();
            Loan loan = new Loan(driver, running, timeout, lender);
            lender.add(loan);
            return JdbcWrapper.lend(loan, driver.connection(), call.getMethod().getReturnType());
        } catch (Throwable thrown) {
            // The pool's wait and our interrupt end together, and the caller is told the same whichever is first.
            Throwable told = thrown instanceof SQLException
                            && timeout != null
                            && DriverTimeouts.hasPassed(start, timeout.toMillis())
                    ? new CallTimeoutException(gate.service().name(), timeout, thrown)
                    : thrown;
            if (told instanceof CallTimeoutException) {
                running.end(new Ending.Failed(told));
                Fallbacks.mark(gate, null, told, Cause.TIMED_OUT, false);
            }
            // A router that knows no target for this caller says nothing of any database.
            boolean unrouted = choice.toStudy() != null && !Causes.any(told, SQLException.class::isInstance);
            running.end(unrouted ? Ending.Known.UNRELATED : new Ending.Threw(told));
            throw told;
        } finally {
            ASKING.set(outer);
            if (choice.toStudy() != null) {
                routes.study(choice.toStudy());
            }
        }
    }

    private Driver connect(MethodInvocation call, Routes.Choice choice, @Nullable Duration timeout) throws Throwable {
        DriverSupport support = choice.route().support();
        for (int spares = DriverSupport.Timeout.values().length; ; spares--) {
            Connection connection = borrow(call, choice.target(), timeout);
            if (timeout == null) {
                return new Driver(connection, support, null);
            }
            try {
                if (support.learnFrom(connection, timeout) || spares == 0) {
                    return new Driver(connection, support, SessionLimit.of(connection, timeout, support));
                }
            } catch (Throwable thrown) {
                JdbcUtils.closeConnection(connection);
                throw thrown;
            }
            JdbcUtils.closeConnection(connection);
        }
    }

    private Connection borrow(MethodInvocation call, @Nullable DataSource target, @Nullable Duration timeout)
            throws Throwable {
        Object[] login = call.getArguments();
        if (target != null) {
            return login.length == 0
                    ? target.getConnection()
                    : target.getConnection((String) login[0], (String) login[1]);
        }
        return hikari != null && login.length == 0
                ? hikari.borrow(timeout)
                : (Connection) requireNonNull(
                        ((ProxyMethodInvocation) call).invocableClone().proceed());
    }
}
