package dev.circuitbreaker.spring.jdbc;

import static java.util.Objects.requireNonNull;

import dev.circuitbreaker.core.CallTimeoutException;
import dev.circuitbreaker.core.engine.Call;
import dev.circuitbreaker.core.engine.Cause;
import dev.circuitbreaker.core.engine.Ending;
import dev.circuitbreaker.core.engine.Fallbacks;
import dev.circuitbreaker.core.engine.Interrupts;
import dev.circuitbreaker.spring.outcomes.SqlTrouble;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.support.JdbcUtils;

/**
 * One call through a data source, from {@code getConnection} to {@code close}. It bounds each wait for the server, notes
 * trouble, and reports at the end.
 *
 * <p>A timeout is unchecked, so it passes the {@code catch} in which the application rolls back. Hence a transaction that
 * has met one cannot go on until it has been rolled back, and whatever would commit it as a side effect rolls it back first.
 */
final class Loan {
    private static final Set<String> ROW_WRITES = Set.of("insertRow", "updateRow", "deleteRow");

    /** What else a statement or result set may have to ask the server for. Closing reads the rest of a stream. */
    private static final Set<String> FETCHES = Set.of(
            "next",
            "previous",
            "first",
            "last",
            "absolute",
            "relative",
            "afterLast",
            "isLast",
            "refreshRow",
            "getMoreResults",
            "close");

    private enum Transaction {
        SOUND,
        TIMED_OUT,
        /** Rolled back to a savepoint. Until the application carries on, the timeout may still be on its way up. */
        REWOUND,
        /** The commit itself timed out, and may yet succeed. */
        IN_DOUBT
    }

    private final Driver driver;
    private final Connection target;
    private final Call call;

    private final @Nullable Duration timeout;
    private final Loans loans;

    private Transaction transaction = Transaction.SOUND;
    private @Nullable CallTimeoutException timedOut;
    private boolean dropped;
    private volatile @Nullable SQLException trouble;

    /** A call has outlasted our network timeout. A driver may hide that it fired, and fail in other words or only later. */
    private boolean overdue;

    /** The application has cancelled a statement, which looks like a timeout. */
    private volatile boolean cancelled;

    /** Counts the starts and ends of waits for the server, so it is odd during one. */
    private volatile int activity;

    Loan(Driver driver, Call call, @Nullable Duration timeout, Loans loans) {
        this.driver = driver;
        this.target = driver.connection();
        this.call = call;

        this.timeout = timeout;
        this.loans = loans;
    }

    /** Makes a call of one of JDBC's own methods on the real object. */
    @Nullable
    Object call(Object real, Method method, Object @Nullable [] arguments) throws Throwable {
        String name = method.getName();
        if (arguments != null && arguments[0] instanceof String sql && takesSql(name)) {
            driver.see(sql);
        }
        if (real == target) {
            return callConnection(name, method, arguments);
        }
        if (name.startsWith("execute") || ROW_WRITES.contains(name)) {
            carryOn();
            cancelled = false;
        } else if (name.equals("cancel")) {
            cancelled = true;
            return pass(real, method, arguments);
        } else if (!FETCHES.contains(name) && !(real instanceof DatabaseMetaData)) {
            return pass(real, method, arguments);
        }
        return await(real, method, arguments);
    }

    private static boolean takesSql(String method) {
        return method.startsWith("prepare") || method.startsWith("execute") || method.equals("addBatch");
    }

    private @Nullable Object callConnection(String name, Method method, Object @Nullable [] arguments)
            throws Throwable {
        switch (name) {
            case "close", "abort" -> close(method, arguments);
            case "commit" -> commit(method);
            case "rollback" -> rollback(method, arguments);
            case "isClosed", "isValid", "getNetworkTimeout", "setNetworkTimeout", "getAutoCommit", "getWarnings" -> {
                return pass(target, method, arguments);
            }
            case "setAutoCommit", "setTransactionIsolation" -> changeMode(method, requireNonNull(arguments));
            default -> {
                if (name.equals("setSavepoint")) {
                    carryOn();
                }
                return await(target, method, arguments);
            }
        }
        return null;
    }

    /** Lets the application add to its transaction, or commit it, unless that would leave out what has timed out. */
    private void carryOn() {
        if (transaction == Transaction.TIMED_OUT || transaction == Transaction.IN_DOUBT) {
            throw timeoutAgain();
        }
        transaction = Transaction.SOUND;
    }

    private void commit(Method method) throws Throwable {
        carryOn();
        Interrupts.hold(this);
        try {
            await(target, method, null);
        } catch (CallTimeoutException late) {
            transaction = Transaction.IN_DOUBT;
            throw late;
        } finally {
            Interrupts.resume(this);
        }
    }

    private void rollback(Method method, Object @Nullable [] savepoint) throws Throwable {
        if (transaction == Transaction.IN_DOUBT) {
            // If this seemed to work, Spring would tell its listeners that nothing was committed.
            throw timeoutAgain();
        }
        await(target, method, savepoint);
        if (transaction != Transaction.SOUND && !dropped) {
            transaction = savepoint == null ? Transaction.SOUND : Transaction.REWOUND;
        }
    }

    /** Drivers commit when a mode changes. */
    private void changeMode(Method method, Object[] mode) throws Throwable {
        Transaction before = Boolean.FALSE.equals(mode[0]) ? Transaction.SOUND : transaction;
        if (before != Transaction.SOUND && !undo()) {
            return;
        }
        await(target, method, mode);
        if (before != Transaction.SOUND) {
            transaction = Boolean.TRUE.equals(mode[0]) ? Transaction.SOUND : Transaction.TIMED_OUT;
        }
        if (before == Transaction.REWOUND) {
            // This may have been meant as the commit.
            throw timeoutAgain();
        }
    }

    private void close(Method method, Object @Nullable [] executor) throws Throwable {
        try {
            // In auto-commit mode a transaction can still have been begun in SQL.
            if (executor == null && timedOut != null && (transaction != Transaction.SOUND || !mayBeInTransaction())) {
                undo();
            }
            pass(target, method, executor);
        } catch (SQLException failure) {
            if (!dropped) {
                throw failure;
            }
        } finally {
            end(true);
        }
    }

    /** Rolls back in the application's place. If that fails it drops the connection, and returns false. */
    private boolean undo() {
        try (DriverTimeouts bounds = driver.bound(null, requireNonNull(timeout))) {
            boolean automatic = target.getAutoCommit();
            target.setAutoCommit(false);
            target.rollback();
            target.setAutoCommit(automatic);
            return true;
        } catch (SQLException failure) {
            drop();
            return false;
        }
    }

    /** Makes a call that may wait for the server. */
    @SuppressWarnings("NonAtomicVolatileUpdate") // Only the connection's user writes it.
    private @Nullable Object await(Object real, Method method, Object @Nullable [] arguments) throws Throwable {
        activity++;
        call.setBusy(true);
        try {
            return timeout == null ? pass(real, method, arguments) : awaitInTime(timeout, real, method, arguments);
        } finally {
            call.setBusy(false);
            activity++;
        }
    }

    private @Nullable Object awaitInTime(Duration limit, Object real, Method method, Object @Nullable [] arguments)
            throws Throwable {
        String name = method.getName();
        Statement running = real instanceof Statement statement && name.startsWith("execute") ? statement : null;
        DriverTimeouts bounds = driver.bound(running, limit);
        try (bounds) {
            Object result = pass(real, method, arguments);
            overdue |= bounds.mayHaveCutOff();
            return result;
        } catch (SQLException failure) {
            boolean tidying = name.equals("rollback") || name.equals("close") || name.equals("releaseSavepoint");
            if (dropped && (tidying || (name.startsWith("set") && method.getReturnType() == void.class))) {
                // The server rolls back a connection that it has lost, and an error here would hide the timeout.
                return null;
            }
            if (dropped) {
                throw timeoutAgain();
            }
            SQLException loss = SqlTrouble.isLost(failure) ? failure : bounds.loss();
            if (trouble == null) {
                trouble = loss;
            }
            overdue |= bounds.mayHaveCutOff();
            boolean cutOff = (overdue && loss != null) || (bounds.mayHaveCutOff() && SqlTrouble.is(failure));
            if (!cutOff && !(bounds.mayHaveCancelled() && SqlTrouble.is(failure))) {
                throw failure;
            }
            CallTimeoutException late =
                    new CallTimeoutException(call.gate().service().name(), limit, failure);
            timedOut = late;
            Fallbacks.mark(call.gate(), null, late, Cause.TIMED_OUT, false);
            if (cutOff) {
                drop();
            }
            transaction = mayBeInTransaction() ? Transaction.TIMED_OUT : transaction;
            if (tidying) {
                return null;
            }
            throw late;
        }
    }

    /** Makes a call as it is, and notes any trouble. */
    @Nullable
    Object pass(Object real, Method method, Object @Nullable [] arguments) throws Throwable {
        try {
            return method.invoke(real, arguments);
        } catch (InvocationTargetException wrapper) {
            if (trouble == null
                    && wrapper.getCause() instanceof SQLException failure
                    && (cancelled ? SqlTrouble.isLost(failure) : SqlTrouble.is(failure))) {
                trouble = failure;
            }
            throw wrapper.getTargetException();
        }
    }

    private boolean mayBeInTransaction() {
        try {
            return !target.getAutoCommit();
        } catch (SQLException lost) {
            return true;
        }
    }

    /** Closes the real connection, which may be in mid-reply, so that no pool lends it again. */
    private void drop() {
        dropped = true;
        Connection own = DriverSupport.driversOwn(target);
        try {
            target.abort(Runnable::run);
        } catch (SQLException | RuntimeException | AbstractMethodError failure) {
            // Otherwise the driver or the pool has closed it already.
            if (DriverSupport.isUnsupported(failure)) {
                JdbcUtils.closeConnection(own);
            }
        }
    }

    private CallTimeoutException timeoutAgain() {
        CallTimeoutException first = requireNonNull(timedOut);
        return new CallTimeoutException(first.getServiceName(), first.getTimeout(), first.getCause());
    }

    int activity() {
        return activity;
    }

    boolean isClosed() {
        try {
            return target.isClosed();
        } catch (SQLException lost) {
            return true;
        }
    }

    /** Reports the call, unless that has been done. With no trouble, only one that the application has ended is a success. */
    void end(boolean byItsUser) {
        loans.remove(this);
        if (timedOut != null) {
            call.end(new Ending.Failed(timedOut));
        } else if (trouble != null) {
            call.end(new Ending.Threw(trouble));
        } else {
            call.end(byItsUser ? Ending.Known.SUCCEEDED : Ending.Known.UNRELATED);
        }
    }
}
