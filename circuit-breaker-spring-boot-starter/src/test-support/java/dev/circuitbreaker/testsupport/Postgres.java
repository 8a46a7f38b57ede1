package dev.circuitbreaker.testsupport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.util.FileSystemUtils;

/** A real PostgreSQL server on a free loopback port, with its data in a temporary folder. */
public final class Postgres implements AutoCloseable {
    private final int port = Programs.freePort();
    public final String url = "jdbc:postgresql://127.0.0.1:" + port + "/postgres?user=postgres";

    private final String initdb = Programs.require("initdb");
    private final String postgres = Programs.require("postgres");
    private final Path folder;
    private Process process;

    public Postgres() throws IOException {
        folder = Files.createTempDirectory("postgres");
        Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxrwxrwx"));
        Process made = launch(initdb, "--no-sync", "-A", "trust", "-U", "postgres", "-E", "UTF8", "--locale=C", "data");
        assertThat(made.onExit().join().exitValue()).as("initdb").isZero();
    }

    public Postgres start() throws IOException {
        process = launch(postgres, "-D", "data", "-h", "127.0.0.1", "-p", "" + port, "-k", "", "-F");
        await().atMost(Duration.ofSeconds(30)).ignoreExceptions().until(() -> {
            connect().close();
            return true;
        });
        return this;
    }

    public Connection connect() throws SQLException {
        return DriverManager.getConnection(url);
    }

    /** Sends a signal, such as {@code STOP} or {@code CONT}, to all its processes. */
    public void signal(String name) throws IOException {
        signal(name, processes());
    }

    /** Ends it as a crash would. It can be started again. */
    public void kill() throws IOException {
        signal("STOP");
        signal("KILL");
        process.onExit().join();
    }

    private String processes() {
        return Stream.concat(Stream.of(process.toHandle()), process.descendants())
                .map(handle -> "" + handle.pid())
                .collect(Collectors.joining(" "));
    }

    private static void signal(String name, String processes) throws IOException {
        new ProcessBuilder("sh", "-c", "kill -" + name + " " + processes)
                .start()
                .onExit()
                .join();
    }

    /** PostgreSQL refuses to run as root. */
    private Process launch(String... words) throws IOException {
        List<String> command = new ArrayList<>();
        if (System.getProperty("user.name").equals("root")) {
            command.addAll(List.of("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"));
        }
        command.addAll(List.of(words));
        return new ProcessBuilder(command)
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .start();
    }

    @Override
    public void close() throws IOException {
        if (process != null && process.isAlive()) {
            signal("CONT");
            signal("QUIT", "" + process.pid());
            process.onExit().join();
        }
        FileSystemUtils.deleteRecursively(folder);
    }
}
