package dev.circuitbreaker.spring.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.circuitbreaker.core.CallTimeoutException;
import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.ManualTicker;
import dev.circuitbreaker.spring.testing.Timeouts;
import dev.circuitbreaker.testsupport.Postgres;
import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import io.grpc.MethodDescriptor;
import io.grpc.stub.ClientCalls;
import java.io.Closeable;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadFactory;
import java.util.stream.Stream;
import okhttp3.OkHttpClient;
import okhttp3.Request;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.web.reactive.function.client.WebClient;

/** The manual's table of the clients that an interrupt ends. */
class InterruptsTest {
    private static final Set<String> READ_A_SOCKET = Set.of("HttpURLConnection", "Apache", "OkHttp", "JDBC");

    private final ManualTicker ticker = new ManualTicker();
    private final CircuitBreaker breaker = CircuitBreaker.of(
            "hung", CircuitBreakerConfig.builder().callTimeout(Timeouts.LIMIT).build(), ticker);
    private final Map<String, Throwable> ended = new ConcurrentHashMap<>();
    private final List<Thread> callers = new ArrayList<>();
    private final List<ServerSocket> servers = new ArrayList<>();
    private final List<Socket> connections = new ArrayList<>();

    private interface Client {
        Object get(URI uri) throws Exception;
    }

    @ParameterizedTest(name = "virtual: {0}")
    @ValueSource(booleans = {false, true})
    void aSocketReadEndsOnlyOnAVirtualThread(boolean virtual) throws Exception {
        ThreadFactory threads = virtual ? virtualThreads() : Thread::new;
        Map<String, Client> clients = Map.of(
                "JDK",
                        uri -> HttpClient.newHttpClient()
                                .send(HttpRequest.newBuilder(uri).build(), HttpResponse.BodyHandlers.discarding()),
                "HttpURLConnection", uri -> uri.toURL().openConnection().getInputStream(),
                "Apache", InterruptsTest::apache,
                "OkHttp",
                        uri -> new OkHttpClient.Builder()
                                .readTimeout(Duration.ZERO)
                                .build()
                                .newCall(new Request.Builder().url(uri.toURL()).build())
                                .execute(),
                "Reactor",
                        uri -> WebClient.create()
                                .get()
                                .uri(uri)
                                .retrieve()
                                .toBodilessEntity()
                                .block(),
                "gRPC", InterruptsTest::grpc);
        Set<String> all = new HashSet<>(clients.keySet());
        all.add("JDBC");
        Set<String> onTime = new HashSet<>(all);
        onTime.removeAll(virtual ? Set.of() : READ_A_SOCKET);

        try (Postgres postgres = new Postgres()) {
            Statement statement = postgres.start().connect().createStatement();
            start(threads, "JDBC", () -> statement.execute("select pg_sleep(120)"));
            for (var client : clients.entrySet()) {
                ServerSocket server = new ServerSocket(0, 5, InetAddress.getLoopbackAddress());
                servers.add(server);
                URI uri = URI.create("http://127.0.0.1:" + server.getLocalPort() + "/");
                start(threads, client.getKey(), () -> client.getValue().get(uri));
            }
            for (ServerSocket server : servers) {
                server.setSoTimeout(30_000);
                Socket connection = server.accept();
                connections.add(connection);
                connection.setSoTimeout(30_000);
                assertThat(connection.getInputStream().read()).isNotNegative();
            }
            await().until(() -> callers.stream().allMatch(InterruptsTest::isWaiting));
            assertThat(ended).isEmpty();

            ticker.advance(Timeouts.LIMIT);
            assertThat(breaker.snapshot().failures()).isEqualTo(all.size());
            await().during(Duration.ofMillis(300))
                    .untilAsserted(() -> assertThat(ended).containsOnlyKeys(onTime));
        } finally {
            for (Closeable socket : Stream.<Closeable>concat(servers.stream(), connections.stream())
                    .toList()) {
                socket.close();
            }
        }

        await().untilAsserted(() -> assertThat(ended).containsOnlyKeys(all));
        assertThat(ended.values()).hasOnlyElementsOfType(CallTimeoutException.class);
        assertThat(breaker.snapshot().failures()).isEqualTo(all.size());
    }

    private void start(ThreadFactory threads, String name, Callable<Object> call) {
        Thread caller = threads.newThread(() -> {
            try {
                breaker.execute(call::call);
            } catch (Throwable thrown) {
                ended.put(name, thrown);
            }
        });
        callers.add(caller);
        caller.start();
    }

    /** Some clients look at the interrupt flag before they read, so an early interrupt would prove nothing. */
    private static boolean isWaiting(Thread caller) {
        return caller.getState() == Thread.State.WAITING
                || caller.getState() == Thread.State.TIMED_WAITING
                || Stream.of(caller.getStackTrace())
                        .anyMatch(frame -> frame.getClassName().endsWith("NioSocketImpl")
                                && frame.getMethodName().equals("read"));
    }

    private static ThreadFactory virtualThreads() throws ReflectiveOperationException {
        assumeTrue(Runtime.version().feature() >= 21, "Virtual threads need JDK 21");
        return (ThreadFactory) Class.forName("java.lang.Thread$Builder")
                .getMethod("factory")
                .invoke(Thread.class.getMethod("ofVirtual").invoke(null));
    }

    /** The build keeps these jars off the class path, where Boot would choose them for every other test. */
    private static Object apache(URI uri) throws Exception {
        List<URL> jars = new ArrayList<>();
        for (String jar : List.of("httpclient5", "httpcore5", "httpcore5-h2")) {
            jars.add(Path.of("target/apache-client", jar + ".jar").toUri().toURL());
        }
        try (var loader = new URLClassLoader(jars.toArray(URL[]::new), InterruptsTest.class.getClassLoader());
                var client = (Closeable) loader.loadClass("org.apache.hc.client5.http.impl.classic.HttpClients")
                        .getMethod("createDefault")
                        .invoke(null)) {
            Object request = loader.loadClass("org.apache.hc.client5.http.classic.methods.HttpGet")
                    .getConstructor(URI.class)
                    .newInstance(uri);
            return client.getClass()
                    .getMethod("execute", loader.loadClass("org.apache.hc.core5.http.ClassicHttpRequest"))
                    .invoke(client, request);
        }
    }

    /** This is the call that a generated blocking stub makes. */
    private static Object grpc(URI uri) {
        var bytes = new MethodDescriptor.Marshaller<InputStream>() {
            @Override
            public InputStream stream(InputStream value) {
                return value;
            }

            @Override
            public InputStream parse(InputStream stream) {
                return stream;
            }
        };
        var method = MethodDescriptor.newBuilder(bytes, bytes)
                .setType(MethodDescriptor.MethodType.UNARY)
                .setFullMethodName("Stock/Get")
                .build();
        ManagedChannel channel = ManagedChannelBuilder.forAddress(uri.getHost(), uri.getPort())
                .usePlaintext()
                .build();
        try {
            return ClientCalls.blockingUnaryCall(channel, method, CallOptions.DEFAULT, InputStream.nullInputStream());
        } finally {
            channel.shutdownNow();
        }
    }
}
