package dev.circuitbreaker.spring.jdbc.differential;

import dev.circuitbreaker.core.CallTimeoutException;
import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.core.CircuitBreakerSnapshot;
import dev.circuitbreaker.spring.testing.Contexts;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.assertj.core.util.Throwables;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.CannotCreateTransactionException;
import org.springframework.transaction.support.TransactionTemplate;

/** One run of a program, with its own application, pool and table. It notes what is seen, and checks the invariants. */
final class Run extends Contexts {
    private static final AtomicInteger TABLES = new AtomicInteger();
    private static final int TRIES_TO_BE_SERVED = 10;
    private static final Program.Borrower LAST = new Program.Borrower(
            Program.Style.BY_HAND, List.of(Step.INSERT), Program.Ending.COMMIT, Program.Closing.CLOSE);

    final Database database;
    final Pool pool;
    final Program program;
    final boolean protects;
    final String table = "rows" + TABLES.incrementAndGet();
    final Wire wire = new Wire();
    final Ledger ledger = new Ledger();
    final Set<Long> evicted = new HashSet<>();
    final List<String> seen = new ArrayList<>();
    final List<String> violations = new ArrayList<>();
    DataSource source;

    private final Program.Trouble trouble;
    private boolean sawTrouble;

    Run(Database database, Pool pool, Program program, boolean protects) throws IOException {
        this.database = database;
        this.pool = pool;
        this.program = program;
        this.protects = protects;
        this.trouble = program.fault().trouble();
    }

    Run finish() throws Exception {
        database.direct("create table " + table + " (id bigint primary key)");
        database.direct("insert into " + table + " values (0)");
        DataSource real =
                pool.open(trouble.isOnTheWire() ? wire.to(database.url()) : database.url(), trouble.losesConnection());
        try (wire) {
            // A healthy run must not time out on a busy machine.
            runner.withBean("dataSource", DataSource.class, () -> real)
                    .withPropertyValues(
                            "circuit-breaker.enabled=" + protects,
                            "circuit-breaker.services.db.data-sources=dataSource",
                            "circuit-breaker.services.db.failure-threshold=100",
                            "circuit-breaker.services.db.max-concurrent-calls=" + program.cap(),
                            "circuit-breaker.services.db.call-timeout="
                                    + (trouble == Program.Trouble.NONE ? "60s" : "1s"))
                    .run(context -> {
                        source = context.getBean(DataSource.class);
                        lendToAll();
                        if (protects) {
                            checkCounts(breaker(context, "db").snapshot());
                        }
                    });
        } finally {
            pool.close(real);
        }
        List<Long> rows = database.direct("select id from " + table + " order by id");
        note("rows " + rows);
        violations.addAll(ledger.violations(rows));
        return this;
    }

    private void lendToAll() throws Exception {
        int number = 0;
        for (Program.Borrower borrower : program.borrowers()) {
            lend(borrower, number++);
        }
        // A connection that was closed behind the breaker's back is counted when the next borrower looks.
        clock.advance(Duration.ofSeconds(1));
        // This would also commit whatever an earlier borrower had left open.
        boolean served = lend(LAST, number++);
        for (int i = 1; i < TRIES_TO_BE_SERVED && !served; i++) {
            // Hikari tests only a connection that has been idle for half a second.
            Thread.sleep(600);
            served = lend(LAST, number++);
        }
        check(served, "a healthy pool serves nobody");
    }

    /** Each borrower has a new thread, as a thread that holds a slot needs no other. Returns whether all went well. */
    private boolean lend(Program.Borrower borrower, int number) throws Exception {
        note(number + " " + borrower);
        FutureTask<Boolean> task = new FutureTask<>(() -> {
            Borrowing user = new Borrowing(this, borrower, number);
            try {
                user.take();
                return true;
            } catch (Exception failure) {
                note("threw " + describe(failure));
                judge(failure, user);
                return false;
            } finally {
                check(!Thread.interrupted(), "an interrupt was left behind");
            }
        });
        new Thread(task, table).start();
        return task.get(2, TimeUnit.MINUTES);
    }

    private void judge(Exception failure, Borrowing user) {
        Throwable ours = causes(failure)
                .filter(CircuitBreakerException.class::isInstance)
                .findFirst()
                .orElse(null);
        if (ours != null && !(ours instanceof CallTimeoutException)) {
            check(false, "an idle pool was refused");
        } else if (!hasState(failure, "23505|23000|42601|4200[01]")) {
            sawTrouble |= !user.pastTheBreaker;
            boolean allowed =
                    trouble.losesConnection() || (protects && trouble != Program.Trouble.NONE && isTimeout(failure));
            if (!allowed) {
                check(
                        false,
                        "a caller got an error that is no timeout: " + describe(failure) + " " + failure.getMessage());
                note(Throwables.getStackTrace(failure));
            }
        }
    }

    /**
     * Spring wraps whatever keeps a transaction from beginning. Hikari's start gives up at the timeout too, and whoever has
     * joined the wait for it late gets the driver's error.
     */
    private static boolean isTimeout(Exception failure) {
        Throwable told = failure instanceof CannotCreateTransactionException ? failure.getCause() : failure;
        return told instanceof CallTimeoutException
                || Throwables.getStackTrace(told).contains("HikariPool.checkFailFast");
    }

    private void checkCounts(CircuitBreakerSnapshot counts) {
        check(!sawTrouble || counts.failures() > 0, "a timeout or a lost connection was not counted as a failure");
        check(trouble != Program.Trouble.NONE || counts.failures() == 0, "a healthy database was counted as failing");
    }

    TransactionTemplate template(int propagation) {
        TransactionTemplate template = new TransactionTemplate(new JdbcTransactionManager(source));
        template.setPropagationBehavior(propagation);
        return template;
    }

    void note(String observation) {
        seen.add(observation);
    }

    void check(boolean holds, String violation) {
        if (!holds) {
            violations.add(violation);
            note("VIOLATION " + violation);
        }
    }

    /** For a call that may well fail, such as one on something closed. */
    static String outcome(Callable<?> call) {
        try {
            call.call();
            return "returned";
        } catch (CallTimeoutException timeout) {
            throw timeout;
        } catch (Exception failure) {
            return describe(failure);
        }
    }

    private static String describe(Throwable failure) {
        return causes(failure)
                .map(cause -> cause.getClass().getSimpleName()
                        + (cause instanceof SQLException sql ? " " + sql.getSQLState() : ""))
                .toList()
                .toString();
    }

    private static boolean hasState(Throwable failure, String states) {
        return causes(failure)
                .anyMatch(cause -> cause instanceof SQLException sql
                        && String.valueOf(sql.getSQLState()).matches(states));
    }

    private static Stream<Throwable> causes(Throwable failure) {
        return Stream.iterate(failure, cause -> cause != null, Throwable::getCause);
    }
}
