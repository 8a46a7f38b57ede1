package dev.circuitbreaker.spring.waiting;

import com.sun.net.httpserver.HttpServer;
import dev.circuitbreaker.spring.CircuitProtected;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/** The service that a {@link Plan}'s worker calls, directly or over HTTP. It counts each call of each item. */
final class Remote implements AutoCloseable {
    private static final Duration OUTAGE = Duration.ofSeconds(Boolean.getBoolean("thorough") ? 25 : 3);

    final Map<String, Integer> sent = new ConcurrentHashMap<>();
    final AtomicInteger failed = new AtomicInteger();
    volatile Plan.Fault fault;
    private final String unluckyCall;
    private final HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    private volatile Instant downAt;

    Remote(Plan plan) throws IOException {
        fault = plan.fault();
        unluckyCall = Plan.UNLUCKY + "/" + (plan.calls().size() - 1);
        server.createContext("/", exchange -> {
            exchange.sendResponseHeaders(
                    status(exchange.getRequestURI().getPath().substring(1)), -1);
            exchange.close();
        });
        server.start();
    }

    String host() {
        return "127.0.0.1:" + server.getAddress().getPort();
    }

    private int status(String call) {
        sent.merge(call, 1, Integer::sum);
        boolean unlucky = call.equals(unluckyCall);
        downAt = unlucky && downAt == null ? Instant.now() : downAt;
        int status = switch (fault) {
            case THREE_FAILURES -> unlucky && failed.get() < 3 ? 503 : 200;
            case OUTAGE -> downAt != null && Instant.now().isBefore(downAt.plus(OUTAGE)) ? 503 : 200;
            case ENDLESS_OUTAGE -> downAt != null ? 503 : 200;
            case BAD_ITEM -> unlucky ? 500 : 200;
            case NONE, HELD_OPEN -> 200;
        };
        failed.addAndGet(status == 200 ? 0 : 1);
        return status;
    }

    private void call(String call) {
        int status = status(call);
        if (status != 200) {
            throw new UncheckedIOException(status == 503 ? new ConnectException() : new IOException("an error"));
        }
        // Long enough for workers to meet at a cap.
        LockSupport.parkNanos(2_000_000);
    }

    @Override
    public void close() {
        server.stop(0);
    }

    static class Client {
        private final Remote remote;

        Client(Remote remote) {
            this.remote = remote;
        }

        @CircuitProtected("remote")
        public void plain(String call) {
            remote.call(call);
        }

        @CircuitProtected(name = "remote", idempotent = true)
        public void idempotent(String call) {
            remote.call(call);
        }

        @CircuitProtected(name = "remote", fallbackMethod = "skip")
        public void withFallback(String call) {
            remote.call(call);
        }

        void skip(Exception any) {}
    }
}
