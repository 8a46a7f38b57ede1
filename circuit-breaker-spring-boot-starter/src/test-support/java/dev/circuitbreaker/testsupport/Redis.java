package dev.circuitbreaker.testsupport;

import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** A real {@code redis-server} on a free loopback port, which keeps nothing on disk. */
public final class Redis implements AutoCloseable {
    public final int port = Programs.freePort();
    private final String program = Programs.require("redis-server");
    private Process process;

    public Redis start(String... options) {
        return start(List.of("--save", ""), options);
    }

    /** Starts it as a Sentinel, which rewrites the given file. */
    public Redis startSentinel(Path config) {
        return start(List.of(config.toString(), "--sentinel"));
    }

    private Redis start(List<String> first, String... options) {
        List<String> command = new ArrayList<>(List.of(program));
        command.addAll(first);
        command.addAll(List.of("--bind", "127.0.0.1", "--port", "" + port));
        command.addAll(List.of(options));
        process = launch(new ProcessBuilder(command).redirectOutput(ProcessBuilder.Redirect.DISCARD));
        await().pollInterval(Duration.ofMillis(10)).ignoreExceptions().until(() -> {
            try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
                return socket.isConnected();
            }
        });
        return this;
    }

    /** Runs one command with {@code redis-cli}, and returns what it prints. */
    public String cli(String... words) {
        List<String> command = new ArrayList<>(List.of(Programs.require("redis-cli"), "-p", "" + port, "--raw"));
        command.addAll(List.of(words));
        try {
            return new String(
                            launch(new ProcessBuilder(command)).getInputStream().readAllBytes(), StandardCharsets.UTF_8)
                    .strip();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Sends {@code STOP} or {@code CONT}. */
    public void signal(String name) {
        launch(new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid()))
                .onExit()
                .join();
    }

    private static Process launch(ProcessBuilder builder) {
        try {
            return builder.start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() {
        if (process != null) {
            process.destroyForcibly().onExit().join();
        }
    }
}
