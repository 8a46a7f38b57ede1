package dev.circuitbreaker.spring.recipes;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.http.client.JdkClientHttpRequestFactory;
import org.springframework.web.client.RestClient;

/** A real HTTP service whose answer a test can change, or hold back. */
final class Provider implements AutoCloseable {
    final AtomicInteger requests = new AtomicInteger();
    private final Queue<HttpExchange> held = new ArrayDeque<>();
    private final HttpServer server;
    private boolean hanging;
    private int status = 200;
    private String body;

    Provider(String body) {
        this.body = body;
        try {
            server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        server.createContext("/", this::receive);
        server.start();
    }

    /** Returns a client that an interrupt ends. */
    RestClient client() {
        return RestClient.builder()
                .requestFactory(new JdkClientHttpRequestFactory())
                .baseUrl("http://127.0.0.1:" + server.getAddress().getPort())
                .build();
    }

    synchronized void hang() {
        hanging = true;
    }

    /** Gives this answer from now on, and to the requests that it has held back. */
    synchronized void answer(int newStatus, String newBody) {
        hanging = false;
        status = newStatus;
        body = newBody;
        while (!held.isEmpty()) {
            try {
                send(held.remove());
            } catch (IOException expected) {
                // Its caller has timed out and left.
            }
        }
    }

    private synchronized void receive(HttpExchange exchange) throws IOException {
        requests.incrementAndGet();
        if (hanging) {
            held.add(exchange);
        } else {
            send(exchange);
        }
    }

    private void send(HttpExchange exchange) throws IOException {
        try (exchange) {
            byte[] bytes = body.getBytes(UTF_8);
            exchange.getResponseHeaders().add("Connection", "close");
            exchange.sendResponseHeaders(status, bytes.length);
            exchange.getResponseBody().write(bytes);
        }
    }

    @Override
    public void close() {
        server.stop(0);
    }
}
