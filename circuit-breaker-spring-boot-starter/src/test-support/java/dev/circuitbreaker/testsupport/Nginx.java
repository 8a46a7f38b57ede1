package dev.circuitbreaker.testsupport;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A real nginx on a free loopback port, which takes its upstream servers in turn. */
public final class Nginx implements AutoCloseable {
    private static final String CONFIGURATION = """
            daemon off;
            master_process off;
            pid nginx.pid;
            events {}
            http {
              access_log off;
              client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
              upstream application { %s }
              server { listen 127.0.0.1:%d; %s }
            }
            """;

    private final int port = Programs.freePort();
    private final Process process;

    /** The directives are those of the {@code server} block, and call the upstream {@code application}. */
    public Nginx(Path folder, String directives, String... upstreamUrls) throws IOException {
        String servers = Stream.of(upstreamUrls)
                .map(url -> "server " + URI.create(url).getAuthority() + " max_fails=0;")
                .collect(Collectors.joining(" "));
        Path file = Files.writeString(folder.resolve("nginx.conf"), CONFIGURATION.formatted(servers, port, directives));
        process = new ProcessBuilder(
                        Programs.require("nginx"), "-p", folder.toString(), "-c", file.toString(), "-e", "error.log")
                .start();
        Programs.awaitListening(port);
    }

    public String url(String path) {
        return "http://127.0.0.1:" + port + path;
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
