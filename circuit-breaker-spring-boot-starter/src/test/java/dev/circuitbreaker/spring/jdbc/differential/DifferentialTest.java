package dev.circuitbreaker.spring.jdbc.differential;

import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.testsupport.MariaDb;
import dev.circuitbreaker.testsupport.Postgres;
import java.sql.Connection;
import java.sql.DriverManager;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Runs random JDBC programs with protection on and off, on each database under each pool. With a healthy database the two
 * runs must see the same. With a delay or a lost connection each must keep the invariants in {@link Run}, {@link Borrowing} and
 * {@link Ledger}, which hold whatever times out, so a busy machine cannot break them. That the unprotected run keeps them
 * too shows that they ask no more than the pool and the driver give.
 *
 * <p>{@code -Ddifferential.seed} draws other programs, and {@code -Ddifferential.only} takes a pattern for their names.
 */
@Tag("programs")
class DifferentialTest {
    private static final boolean THOROUGH = Boolean.getBoolean("thorough");
    private static final long SEED = Long.getLong("differential.seed", 1);
    private static final String ONLY = System.getProperty("differential.only", ".*");
    /** JDBC's timeouts are whole seconds, so most of a program with a delay is waiting. */
    private static final int AT_ONCE = 24;

    static Postgres postgres;
    static MariaDb mariaDb;
    static Connection h2;
    static List<Database> databases;

    @BeforeAll
    static void start() throws Exception {
        postgres = new Postgres().start();
        mariaDb = new MariaDb().start();
        h2 = DriverManager.getConnection(Database.h2().url());
        Database pg = Database.postgres(postgres.url + "&escapeSyntaxCallMode=call");
        Database maria = Database.mariaDb("MariaDB", mariaDb.url);
        Database mysql = Database.mariaDb("Connector/J", mariaDb.mysqlUrl + "&useCursorFetch=true");
        databases = List.of(pg, maria, mysql, Database.h2());
        pg.direct("create procedure nothing() language sql as ''");
        maria.direct("create procedure nothing() begin end");
        Database.h2().direct("create alias nothing for 'java.lang.Thread.yield'");
        Database.h2().direct("create alias pause for 'java.lang.Thread.sleep(long)'");
    }

    @AfterAll
    static void stop() throws Exception {
        for (AutoCloseable server : Arrays.asList(h2, mariaDb, postgres)) {
            if (server != null) {
                server.close();
            }
        }
    }

    @Test
    void aHealthyDatabaseLooksTheSame() throws Exception {
        assertThat(faults(THOROUGH ? 15 : 2, Program.Trouble.NONE)).isEmpty();
    }

    @Test
    void aDelayOrALostConnectionHarmsNoData() throws Exception {
        assertThat(faults(
                        THOROUGH ? 10 : 1,
                        Program.Trouble.STALLED_REPLY,
                        Program.Trouble.SLOW_STATEMENT,
                        Program.Trouble.CUT_REPLY,
                        Program.Trouble.KILLED_SESSION))
                .isEmpty();
    }

    /** Few random programs have their delay at the very end of a COPY. */
    @Test
    void aLateEndOfCopyHarmsNobody() throws Exception {
        var copier = new Program.Borrower(
                Program.Style.AUTO_COMMIT, List.of(Step.UNWRAP), Program.Ending.COMMIT, Program.Closing.CLOSE);
        var fault = new Program.Fault(Program.Trouble.STALLED_REPLY, 0, 0, 1, false);
        Program program = new Program(List.of(copier), fault, 25);
        assertThat(new Run(databases.get(0), Pool.HIKARI, program, true).finish().violations)
                .isEmpty();
    }

    private static List<String> faults(int programs, Program.Trouble... troubles) throws Exception {
        List<Callable<String>> trials = new ArrayList<>();
        for (int i = 0; i < programs; i++) {
            for (Program.Trouble trouble : troubles) {
                for (Database database : databases) {
                    for (Pool pool : Pool.values()) {
                        String name = database + "-" + pool + "-" + trouble + "-" + i;
                        if (name.matches(ONLY) && (database.isRemote() || !trouble.isOnTheWire())) {
                            Program program =
                                    Program.draw(new Random(new Random(SEED).nextLong() * name.hashCode()), trouble);
                            trials.add(() -> compare(name, database, pool, program));
                        }
                    }
                }
            }
        }
        ExecutorService threads = Executors.newFixedThreadPool(AT_ONCE);
        try {
            List<String> faults = new ArrayList<>();
            for (Future<String> trial : threads.invokeAll(trials)) {
                faults.add(trial.get());
            }
            faults.removeIf(String::isEmpty);
            return faults;
        } finally {
            threads.shutdownNow();
        }
    }

    /** Returns what is wrong, or nothing. Both runs of a program that fails are printed in full. */
    private static String compare(String name, Database database, Pool pool, Program program) throws Exception {
        Run off = new Run(database, pool, program, false).finish();
        Run on = new Run(database, pool, program, true).finish();
        Set<String> faults = new TreeSet<>(on.violations);
        off.violations.forEach(violation -> faults.add("unprotected, " + violation));
        if (program.fault().trouble() == Program.Trouble.NONE) {
            IntStream.range(0, Math.min(off.seen.size(), on.seen.size()))
                    .filter(i -> !off.seen.get(i).equals(on.seen.get(i)))
                    .findFirst()
                    .ifPresent(i -> faults.add("off saw '" + off.seen.get(i) + "' and on '" + on.seen.get(i) + "'"));
        }
        if (faults.isEmpty()) {
            return "";
        }
        String summary = name + ": " + String.join("; ", faults);
        System.out.println("FAILED %s\n%s\nOff:\n  %s\nOn:\n  %s"
                .formatted(summary, program.fault(), String.join("\n  ", off.seen), String.join("\n  ", on.seen)));
        return summary;
    }
}
