package dev.circuitbreaker.testsupport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assumptions;

/** Real programs that tests start. Shared by the starter's tests and the sample's. */
public final class Programs {
    private Programs() {}

    /**
     * Returns the program's path. Without it the test is skipped, except in CI, where it fails. The {@code quick} profile
     * skips the test in any case.
     */
    public static String require(String program) {
        Assumptions.assumeFalse(Boolean.getBoolean("quick"), "The quick profile starts no outside program");
        Optional<Path> found = Stream.concat(
                        Pattern.compile(File.pathSeparator).splitAsStream(System.getenv("PATH")), debiansFolders())
                .map(folder -> Path.of(folder, program))
                .filter(Files::isExecutable)
                .findFirst();
        if (found.isEmpty()) {
            String reason = "This test needs '" + program + "' on the PATH";
            assertThat(System.getenv("CI")).as(reason).isNotEqualTo("true");
            Assumptions.abort(reason);
        }
        return found.orElseThrow().toString();
    }

    /** Debian keeps servers off an ordinary user's path. */
    private static Stream<String> debiansFolders() {
        File[] versions = new File("/usr/lib/postgresql").listFiles();
        return Stream.concat(
                Stream.of("/usr/sbin"),
                versions == null ? Stream.empty() : Stream.of(versions).map(it -> it + "/bin"));
    }

    public static void awaitListening(int port) {
        await().atMost(Duration.ofSeconds(30)).ignoreExceptions().until(() -> {
            try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
                return socket.isConnected();
            }
        });
    }

    public static int freePort() {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
