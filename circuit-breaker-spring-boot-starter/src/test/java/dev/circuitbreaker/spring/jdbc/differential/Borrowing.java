package dev.circuitbreaker.spring.jdbc.differential;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.jdbc.UncategorizedSQLException;
import org.springframework.jdbc.datasource.DataSourceUtils;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** One borrower's time with a connection: its transaction, its steps, and its way of giving the connection back. */
final class Borrowing {
    final Run run;
    Connection connection;
    /** It is using the driver's own API, where a breaker sees nothing. */
    boolean pastTheBreaker;

    private final Program.Borrower borrower;
    private final int number;
    private final List<Long> uncommitted = new ArrayList<>();
    private long session;

    interface Write {
        Object of(List<Long> ids) throws SQLException;
    }

    Borrowing(Run run, Program.Borrower borrower, int number) {
        this.run = run;
        this.borrower = borrower;
        this.number = number;
    }

    void take() throws Exception {
        reach(-1);
        if (borrower.style() == Program.Style.TRANSACTION_TEMPLATE) {
            inTemplate();
            return;
        }
        connection = run.source.getConnection();
        AutoCloseable closing = this::giveBack;
        try (closing) {
            if (borrower.style() == Program.Style.AUTO_COMMIT) {
                work();
            } else {
                byHand();
            }
        }
    }

    private void byHand() throws SQLException {
        try {
            connection.setAutoCommit(false);
            if (work()) {
                connection.commit();
                run.ledger.committed(uncommitted);
            } else {
                connection.rollback();
            }
        } catch (SQLException failure) {
            connection.rollback();
            throw failure;
        } catch (RuntimeException failure) {
            if (borrower.style() == Program.Style.BY_HAND_WITH_CARE) {
                connection.rollback();
            }
            throw failure;
        } finally {
            connection.setAutoCommit(true);
        }
    }

    private void inTemplate() {
        List<String> events = new ArrayList<>();
        run.template(TransactionDefinition.PROPAGATION_REQUIRED).executeWithoutResult(status -> {
            TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                @Override
                public void afterCommit() {
                    events.add(Thread.currentThread().isInterrupted() ? "interrupted" : "committed");
                }
            });
            connection = DataSourceUtils.getConnection(run.source);
            try {
                if (!work()) {
                    status.setRollbackOnly();
                }
            } catch (SQLException failure) {
                throw new UncategorizedSQLException("A step", null, failure);
            }
        });
        if (borrower.ending() == Program.Ending.COMMIT) {
            run.ledger.committed(uncommitted);
            run.check(events.equals(List.of("committed")), "a listener missed its commit: " + events);
        }
    }

    /** Returns whether to commit. */
    private boolean work() throws SQLException {
        session = ask(run.database.session());
        run.check(!run.evicted.contains(session), "an evicted connection was lent again");
        List<Step> steps = borrower.steps();
        for (int i = 0; i < steps.size(); i++) {
            long question = 1_000_000 + 100L * number + i;
            run.check(ask("select " + question) == question, "a borrower got the answer to another statement");
            reach(i);
            run.note(steps.get(i) + " " + steps.get(i).take(this));
        }
        reach(steps.size());
        switch (borrower.ending()) {
            case COMMIT -> run.ledger.committing(uncommitted);
            case DUPLICATE_KEY -> fail(insert(0));
            case BAD_SQL -> fail("no such statement");
            case ROLLBACK -> {}
        }
        return borrower.ending() == Program.Ending.COMMIT;
    }

    private void fail(String sql) throws SQLException {
        update(sql);
        run.check(false, "a statement that failed reported success");
    }

    /** The fault comes here, if this is its place. */
    private void reach(int step) throws SQLException {
        Program.Fault fault = run.program.fault();
        if (fault.borrower() != number || fault.step() != step) {
            return;
        }
        switch (fault.trouble()) {
            case SLOW_STATEMENT -> update(run.database.slow());
            case KILLED_SESSION -> run.database.direct(run.database.kill().formatted(session));
            case STALLED_REPLY, CUT_REPLY ->
                run.wire.strike(fault.sparedReplies(), fault.trouble().losesConnection(), fault.midway());
            case NONE -> {}
        }
    }

    private void giveBack() throws SQLException {
        try {
            close();
        } catch (SQLException | RuntimeException failure) {
            connection.close();
            throw failure;
        }
    }

    private void close() throws SQLException {
        switch (borrower.closing()) {
            case CLOSE -> connection.close();
            case TWICE -> {
                connection.close();
                connection.close();
                run.note("closed " + connection.isClosed() + ", " + Run.outcome(connection::createStatement));
            }
            case THROUGH_STATEMENT -> close(connection.createStatement().getConnection());
            case THROUGH_RESULT_SET ->
                close(connection
                        .createStatement()
                        .executeQuery("select 1")
                        .getStatement()
                        .getConnection());
            case THROUGH_METADATA -> close(connection.getMetaData().getConnection());
            case THROUGH_SPRINGS_TARGET ->
                DataSourceUtils.getTargetConnection(connection).close();
            case EVICT -> evict();
            case ABORT -> {
                // Not every pool notices an abort.
                run.note("aborted "
                        + Run.outcome(() -> {
                            connection.abort(Runnable::run);
                            return true;
                        }));
                run.note("evicted "
                        + Run.outcome(() -> {
                            evict();
                            return true;
                        }));
                connection.close();
            }
        }
    }

    private void close(Connection reached) throws SQLException {
        (run.protects || run.pool.leadsBackToItsOwnConnection() ? reached : connection).close();
    }

    private void evict() throws SQLException {
        run.pool.evict(run.source, connection);
        run.evicted.add(session);
    }

    /** Writes new rows, and keeps the ledger. */
    Object write(int rows, Write write) throws SQLException {
        List<Long> ids = Stream.generate(run.ledger::nextId).limit(rows).toList();
        if (borrower.style() != Program.Style.AUTO_COMMIT) {
            uncommitted.addAll(ids);
            return write.of(ids);
        }
        ids.forEach(id -> run.ledger.committing(List.of(id)));
        Object result = write.of(ids);
        run.ledger.committed(ids);
        return result;
    }

    String insert(Object id) {
        return "insert into " + run.table + " values (" + id + ")";
    }

    int update(String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute(sql);
            return statement.getUpdateCount();
        }
    }

    private long ask(String sql) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery(sql)) {
            return rows.next() ? rows.getLong(1) : -1;
        }
    }
}
