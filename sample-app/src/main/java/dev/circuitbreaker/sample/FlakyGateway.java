package dev.circuitbreaker.sample;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.stereotype.Component;

/** Stands in for somebody else's service: a real HTTP server on a free loopback port. */
@Component
class FlakyGateway implements AutoCloseable {
    private static final long CARD_LIMIT_CENTS = 100_000;
    private static final long SLOW_SECONDS = 5;

    enum Mood {
        UP,
        DOWN,
        /** Every other request fails. */
        FLAKY,
        SLOW
    }

    private final ScheduledExecutorService replies = Executors.newScheduledThreadPool(2);
    private final HttpServer server;
    private final AtomicInteger requests = new AtomicInteger();
    private volatile Mood mood = Mood.UP;

    FlakyGateway() throws IOException {
        // Otherwise each small reply waits some 40 ms for an acknowledgement.
        System.setProperty("sun.net.httpserver.nodelay", "true");
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 1000);
        server.createContext("/", this::receive);
        server.start();
    }

    String url() {
        return "http://localhost:" + server.getAddress().getPort();
    }

    void set(Mood mood) {
        this.mood = mood;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A reply fails only when its caller has hung up.
    private void receive(HttpExchange exchange) {
        Mood now = mood == Mood.FLAKY && requests.getAndIncrement() % 2 == 0 ? Mood.DOWN : mood;
        replies.schedule(() -> reply(exchange, now), now == Mood.SLOW ? SLOW_SECONDS : 0, TimeUnit.SECONDS);
    }

    private static int reply(HttpExchange exchange, Mood mood) throws IOException {
        String path = exchange.getRequestURI().getPath();
        boolean declined =
                path.startsWith("/charges/") && Long.parseLong(path.substring("/charges/".length())) > CARD_LIMIT_CENTS;
        int status = mood == Mood.DOWN ? 500 : declined ? 402 : 200;
        byte[] body = Integer.toString(Math.floorMod(path.hashCode(), 100)).getBytes(StandardCharsets.UTF_8);
        try (exchange) {
            exchange.sendResponseHeaders(status, body.length);
            exchange.getResponseBody().write(body);
        }
        return status;
    }

    @Override
    public void close() {
        server.stop(0);
        replies.shutdownNow();
    }
}
