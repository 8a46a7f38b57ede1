package dev.circuitbreaker.overload;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/** Calls a warehouse at random moments that do not depend on its answers, as the users of a busy site do. */
final class Traffic implements AutoCloseable {
    static final Duration TIMEOUT = Duration.ofSeconds(1);

    /** Stands between the callers and the warehouse. It refuses a call by throwing without making it. */
    interface Protection {
        void call(Callable<?> request) throws Exception;
    }

    enum Ending {
        SERVED,
        FAILED,
        REFUSED
    }

    /** The times are from {@link System#nanoTime}. It arrived when it was due, even if this machine sent it late. */
    record Call(long arrivedAt, long endedAt, Ending ending) {
        long waited() {
            return endedAt - arrivedAt;
        }
    }

    private final ExecutorService callers = Executors.newCachedThreadPool();
    /** Seeded, so that every protection meets the same arrivals. */
    private final Random random;

    private final Callable<?> request;
    private final Protection protection;

    Traffic(Callable<?> request, Protection protection, long seed) {
        this.request = request;
        this.protection = protection;
        this.random = new Random(seed);
    }

    /** Starts calls from now until the given moment, and returns without waiting for the last of them. */
    List<CompletableFuture<Call>> offer(double perSecond, long until) throws InterruptedException {
        List<CompletableFuture<Call>> calls = new ArrayList<>();
        for (long due = System.nanoTime();
                due - until < 0;
                due += (long) (random.nextExponential() * 1e9 / perSecond)) {
            TimeUnit.NANOSECONDS.sleep(due - System.nanoTime());
            long arrivedAt = due;
            calls.add(CompletableFuture.supplyAsync(() -> call(arrivedAt), callers));
        }
        return calls;
    }

    private Call call(long arrivedAt) {
        AtomicBoolean sent = new AtomicBoolean();
        try {
            protection.call(() -> {
                sent.set(true);
                return request.call();
            });
        } catch (Exception thrown) {
            return new Call(arrivedAt, System.nanoTime(), sent.get() ? Ending.FAILED : Ending.REFUSED);
        }
        long now = System.nanoTime();
        return new Call(arrivedAt, now, now - arrivedAt <= TIMEOUT.toNanos() ? Ending.SERVED : Ending.FAILED);
    }

    /** A request by a client of its own. It throws if the server fails. */
    static Callable<Integer> get(URI uri) {
        HttpClient http =
                HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
        HttpRequest request = HttpRequest.newBuilder(uri).timeout(TIMEOUT).build();
        return () -> {
            int status =
                    http.send(request, HttpResponse.BodyHandlers.discarding()).statusCode();
            if (status >= 500) {
                throw new IOException("HTTP " + status);
            }
            return status;
        };
    }

    @Override
    public void close() {
        callers.shutdownNow();
    }
}
