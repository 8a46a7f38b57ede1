package dev.circuitbreaker.overload;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * An HTTP service on a free loopback port, with a fixed number of workers and a queue. Like most servers, it still does the
 * work for a caller who has given up. When the queue is full it answers 503. One tenant's requests always get a 500.
 */
final class Warehouse implements AutoCloseable {
    static final int WORKERS = 10;
    static final int MEAN_MILLIS = 100;
    static final int QUEUE = 1000;
    static final String FAILING_TENANT = "/failing";
    /** In calls a second. */
    static final int CAPACITY = WORKERS * 1000 / MEAN_MILLIS;

    private final ExecutorService workers =
            new ThreadPoolExecutor(WORKERS, WORKERS, 0, TimeUnit.SECONDS, new ArrayBlockingQueue<>(QUEUE));
    private HttpServer server;

    Warehouse() throws IOException {
        server = listen(0);
    }

    private HttpServer listen(int port) throws IOException {
        HttpServer started = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), port), QUEUE);
        started.createContext("/", this::receive);
        started.createContext(FAILING_TENANT, exchange -> reply(exchange, 500));
        started.start();
        return started;
    }

    /** Drops every connection, and is back at once on the same port. */
    void restart() throws IOException {
        int port = server.getAddress().getPort();
        server.stop(0);
        server = listen(port);
    }

    URI uri() {
        return URI.create("http://localhost:" + server.getAddress().getPort() + "/stock");
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A reply fails only when its caller has hung up.
    private void receive(HttpExchange exchange) throws IOException {
        try {
            workers.submit(() -> {
                Thread.sleep(MEAN_MILLIS / 2 + ThreadLocalRandom.current().nextInt(MEAN_MILLIS + 1));
                reply(exchange, 204);
                return null;
            });
        } catch (RejectedExecutionException full) {
            reply(exchange, 503);
        }
    }

    private static void reply(HttpExchange exchange, int status) throws IOException {
        try (exchange) {
            exchange.sendResponseHeaders(status, -1);
        }
    }

    @Override
    public void close() {
        server.stop(0);
        workers.shutdownNow();
    }
}
