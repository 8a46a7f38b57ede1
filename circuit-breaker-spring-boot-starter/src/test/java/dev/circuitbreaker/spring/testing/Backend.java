package dev.circuitbreaker.spring.testing;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.atomic.AtomicInteger;

/** A real HTTP server. The path says how it answers: a status, {@code /reset} or {@code /hang}. */
public final class Backend implements AutoCloseable {
    public final AtomicInteger requests = new AtomicInteger();
    private final HttpServer server;

    public Backend() {
        try {
            server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        server.createContext("/", exchange -> {
            requests.incrementAndGet();
            String wish = exchange.getRequestURI().getPath().replaceAll(".*/", "");
            if (wish.equals("reset")) {
                exchange.close();
            } else if (!wish.equals("hang")) {
                byte[] body = ("body " + wish).getBytes(StandardCharsets.UTF_8);
                if (wish.equals("503")) {
                    exchange.getResponseHeaders().add("Retry-After", "120");
                }
                exchange.getResponseHeaders().add("Connection", "close");
                exchange.sendResponseHeaders(Integer.parseInt(wish), body.length);
                exchange.getResponseBody().write(body);
                exchange.close();
            }
        });
        server.start();
    }

    public String host() {
        return "127.0.0.1:" + server.getAddress().getPort();
    }

    public String url(Object wish) {
        return "http://" + host() + "/" + wish;
    }

    @Override
    public void close() {
        server.stop(0);
    }
}
