package dev.circuitbreaker.database;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;

/** Posts to one route at random moments that do not depend on its answers, from construction until {@link #finish}. */
final class Requests {
    /** The times are from {@link System#nanoTime}. It was sent when it was due, even if this machine was late. */
    record Request(long id, long sentAt, long endedAt, boolean served) {}

    private static final int WARM_UP = 100;

    private final HttpClient http =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final List<CompletableFuture<Request>> sent = new ArrayList<>();
    private final Thread sender;
    private volatile boolean finished;

    Requests(String route, int perSecond, Duration patience, boolean cold) {
        // A cold application takes seconds over its first answers, and a queue behind them would be a fault of its own.
        for (long id = cold ? 0 : -WARM_UP; id < 0; id++) {
            send(route, id, System.nanoTime(), patience).join();
        }
        sender = new Thread(() -> {
            // Seeded, so that every set-up meets the same arrivals.
            Random random = new Random(perSecond);
            for (long due = System.nanoTime(); !finished; due += (long) (random.nextExponential() * 1e9 / perSecond)) {
                while (due - System.nanoTime() > 0) {
                    LockSupport.parkNanos(due - System.nanoTime());
                }
                sent.add(send(route, sent.size(), due, patience));
            }
        });
        sender.start();
    }

    private CompletableFuture<Request> send(String route, long id, long due, Duration patience) {
        HttpRequest request = HttpRequest.newBuilder(URI.create(route + id))
                .POST(HttpRequest.BodyPublishers.noBody())
                .timeout(patience)
                .build();
        return http.sendAsync(request, HttpResponse.BodyHandlers.discarding())
                .handle((answer, failure) ->
                        new Request(id, due, System.nanoTime(), answer != null && answer.statusCode() == 200));
    }

    void stop() {
        finished = true;
    }

    /** Stops sending, and waits for the last answer. */
    List<Request> finish() throws InterruptedException {
        stop();
        sender.join();
        return sent.stream().map(CompletableFuture::join).toList();
    }
}
