package dev.circuitbreaker.testsupport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.springframework.util.FileSystemUtils;

/** A real MariaDB server on a free loopback port, with its data in a temporary folder. */
public final class MariaDb implements AutoCloseable {
    private final int port = Programs.freePort();
    /** For MariaDB's own driver. */
    public final String url = "jdbc:mariadb://127.0.0.1:" + port + "/test?user=root";
    /** For MySQL's Connector/J. */
    public final String mysqlUrl = "jdbc:mysql://127.0.0.1:" + port + "/test?user=root&sslMode=DISABLED";

    private final String install = Programs.require("mariadb-install-db");
    private final String mariadbd = Programs.require("mariadbd");
    private final Path folder;
    private Process process;

    public MariaDb() throws IOException {
        folder = Files.createTempDirectory("mariadb");
        Process made = launch(install, "--auth-root-authentication-method=normal");
        assertThat(made.onExit().join().exitValue()).as("mariadb-install-db").isZero();
    }

    public MariaDb start() throws IOException {
        process = launch(mariadbd, "--bind-address=127.0.0.1", "--port=" + port, "--socket=s", "--max-connections=500");
        await().atMost(Duration.ofSeconds(30)).ignoreExceptions().until(() -> {
            connect().close();
            return true;
        });
        return this;
    }

    public Connection connect() throws SQLException {
        return DriverManager.getConnection(url);
    }

    /** Sends a signal, such as {@code STOP} or {@code CONT}. */
    public void signal(String name) throws IOException {
        new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid())
                .start()
                .onExit()
                .join();
    }

    /** Ends it as a crash would. It can be started again. */
    public void kill() {
        process.destroyForcibly().onExit().join();
    }

    private Process launch(String program, String... options) throws IOException {
        List<String> command = new ArrayList<>(List.of(
                program,
                "--no-defaults",
                "--datadir=" + folder,
                "--skip-name-resolve",
                "--innodb-log-file-size=8M",
                "--innodb-flush-log-at-trx-commit=2"));
        if (System.getProperty("user.name").equals("root")) {
            command.add("--user=root");
        }
        command.addAll(List.of(options));
        return new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .start();
    }

    @Override
    public void close() throws IOException {
        if (process != null) {
            kill();
        }
        FileSystemUtils.deleteRecursively(folder);
    }
}
