package dev.circuitbreaker.testsupport;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.concurrent.atomic.AtomicInteger;

/** A real HTTP server that can fall sick, stop, and start again on the same port. */
public final class Replica implements AutoCloseable {
    /** The status with which it never answers. */
    public static final int HANG = 0;

    public final AtomicInteger requests = new AtomicInteger();
    public volatile int status = 200;

    private int port;
    private HttpServer server;

    public Replica() {
        start();
    }

    public void start() {
        try {
            server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), port), 0);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        port = server.getAddress().getPort();
        server.createContext("/", exchange -> {
            requests.incrementAndGet();
            exchange.getRequestBody().readAllBytes();
            int answer = status;
            if (answer != HANG) {
                exchange.getResponseHeaders().add("Connection", "close");
                exchange.sendResponseHeaders(answer, -1);
                exchange.close();
            }
        });
        server.start();
    }

    public int port() {
        return port;
    }

    public String host() {
        return "127.0.0.1:" + port;
    }

    @Override
    public void close() {
        server.stop(0);
    }
}
