package dev.circuitbreaker.spring.setup;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.HexFormat;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.env.Environment;
import org.springframework.util.function.SingletonSupplier;

/**
 * Internal. What people call this instance: {@code circuit-breaker.fleet.instance-name}, or else its host and port. It must not
 * be a {@code Supplier}, since Spring Cloud Stream takes every such bean for the application's own.
 */
public final class InstanceName {
    private static final int MAX_LENGTH = 200;

    private final @Nullable String given;
    private final Environment environment;
    private final String id =
            HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextInt());

    /** Finding it can take seconds, so that waits until somebody asks. */
    private final Supplier<String> host = SingletonSupplier.of(InstanceName::findHost);

    /** Checks the name, if one is given. */
    public InstanceName(@Nullable String given, Environment environment) {
        if (given != null
                && (given.isBlank()
                        || given.length() > MAX_LENGTH
                        || given.chars().anyMatch(Character::isISOControl))) {
            throw new SetupException(
                    "circuit-breaker.fleet.instance-name must have 1 to " + MAX_LENGTH
                            + " characters, and no control character.",
                    "Change it, or remove it to use the host and port.");
        }
        this.given = given;
        this.environment = environment;
    }

    /** Returns what tells this instance from another of the same name, and from itself before a restart. */
    public String id() {
        return id;
    }

    /** Until a web server has started, the process's number stands in for a port that is not known. */
    public String get() {
        if (given != null) {
            return given;
        }
        String port =
                environment.getProperty("local.server.port", environment.getProperty("local.management.port", ""));
        return host.get() + (port.isEmpty() ? " pid " + ProcessHandle.current().pid() : ":" + port);
    }

    private static String findHost() {
        try {
            return InetAddress.getLocalHost().getHostName();
        } catch (UnknownHostException unresolved) {
            return Objects.requireNonNullElse(System.getenv("HOSTNAME"), "localhost");
        }
    }
}
