package dev.circuitbreaker.benchmark;

import dev.circuitbreaker.testsupport.Replica;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.http.HttpMethod;
import org.springframework.http.client.SimpleClientHttpRequestFactory;
import org.springframework.web.client.RestClient;

/** Sends 25 requests a second for 24 s to three real replicas, with a timeout of a second. All cases run at once. */
@SuppressWarnings("FutureReturnValueIgnored") // The tasks catch what they throw.
public final class SickReplica {
    private static final int REQUESTS = 600;
    private static final List<String> WAYS = List.of("off", "POST", "GET with retries");
    private static final ScheduledExecutorService THREADS = Executors.newScheduledThreadPool(200);

    private SickReplica() {}

    public static void main(String[] arguments) throws InterruptedException {
        System.out.println("| Fault | Sent as | Served | Longest to be back in use |\n|---|---|--:|--:|");
        for (String way : WAYS) {
            List<Case> cases = Stream.of("dead", "500", "hung", "rolling restart")
                    .map(fault -> new Case(fault, way))
                    .toList();
            cases.forEach(Case::begin);
            for (Case each : cases) {
                each.done.await();
                System.out.printf(
                        Locale.ROOT,
                        "| %s | %s | %.1f%% | %.1f s |%n",
                        each.fault,
                        way,
                        100.0 * each.served.get() / REQUESTS,
                        each.backIn.get() / 1e9);
            }
        }
        System.exit(0);
    }

    private static final class Case {
        final String fault;
        final CountDownLatch done = new CountDownLatch(REQUESTS);
        final AtomicInteger served = new AtomicInteger();
        final AtomicLong backIn = new AtomicLong();
        private final List<Replica> replicas = List.of(new Replica(), new Replica(), new Replica());
        private final RestClient client;
        private final HttpMethod method;

        Case(String fault, String way) {
            this.fault = fault;
            method = way.startsWith("GET") ? HttpMethod.GET : HttpMethod.POST;
            SimpleClientHttpRequestFactory factory = new SimpleClientHttpRequestFactory();
            factory.setReadTimeout(1000);
            client = Balanced.start(
                            replicas.stream().map(Replica::host).toList(),
                            !way.equals("off"),
                            method.equals(HttpMethod.GET))
                    .getBean("overReplicas", RestClient.Builder.class)
                    .requestFactory(factory)
                    .build();
            IntStream.range(0, 30).forEach(i -> send());
        }

        void begin() {
            served.set(0);
            switch (fault) {
                case "dead" -> replicas.get(0).close();
                case "500" -> replicas.get(0).status = 500;
                case "hung" -> replicas.get(0).status = Replica.HANG;
                default ->
                    IntStream.range(0, 3)
                            .forEach(i -> THREADS.schedule(() -> restart(replicas.get(i)), 8L * i, TimeUnit.SECONDS));
            }
            for (int i = 0; i < REQUESTS; i++) {
                THREADS.schedule(
                        () -> {
                            send();
                            done.countDown();
                        },
                        40L * i,
                        TimeUnit.MILLISECONDS);
            }
        }

        private Void restart(Replica replica) throws InterruptedException {
            replica.close();
            Thread.sleep(4800);
            replica.requests.set(0);
            replica.start();
            long started = System.nanoTime();
            while (replica.requests.get() < 2 && done.getCount() > 0) {
                Thread.sleep(10);
            }
            backIn.accumulateAndGet(System.nanoTime() - started, Math::max);
            return null;
        }

        private void send() {
            try {
                client.method(method).uri("http://stock/").retrieve().toBodilessEntity();
                served.incrementAndGet();
            } catch (RuntimeException failed) {
                // It shows in the share that was served.
            }
        }
    }
}
