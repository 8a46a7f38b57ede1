package dev.circuitbreaker.benchmark;

import io.github.resilience4j.circuitbreaker.CircuitBreaker;
import io.github.resilience4j.reactor.circuitbreaker.operator.CircuitBreakerOperator;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.http.HttpStatus;
import org.springframework.mock.http.client.MockClientHttpRequest;
import org.springframework.mock.http.client.MockClientHttpResponse;
import org.springframework.web.client.RestClient;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.ExchangeStrategies;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Mono;

/** HTTP requests that are answered from memory, so that all the time is the client's and the breaker's. */
@Warmup(iterations = 14, time = 500, timeUnit = TimeUnit.MILLISECONDS)
public class Requests extends Measured {
    @Param({"floor", "ours", "resilience4j"})
    public String advice;

    private ConfigurableApplicationContext context;
    private RestClient rest;
    private WebClient web;
    private final CircuitBreaker theirs = CircuitBreaker.ofDefaults("stock");

    /** A service with so many replicas. */
    @State(Scope.Benchmark)
    public static class Behind {
        @Param({"3", "300"})
        public int replicas;

        private ConfigurableApplicationContext context;
        RestClient client;

        @Setup
        public void start(Requests all) {
            context = Balanced.start(
                    IntStream.range(0, replicas)
                            .mapToObj(i -> "replica" + i + ":80")
                            .toList(),
                    all.advice.equals("ours"),
                    false);
            client = fromMemory(context.getBean("overReplicas", RestClient.Builder.class));
        }

        @TearDown
        public void stop() {
            context.close();
        }
    }

    private static RestClient fromMemory(RestClient.Builder builder) {
        return builder.requestFactory((uri, method) -> {
                    MockClientHttpRequest request = new MockClientHttpRequest(method, uri);
                    request.setResponse(new MockClientHttpResponse());
                    return request;
                })
                .build();
    }

    @Setup
    public void start() {
        context = Balanced.start(List.of(), advice.equals("ours"), false);
        rest = fromMemory(context.getBean("rest", RestClient.Builder.class));
        web = context.getBean(WebClient.Builder.class)
                .exchangeFunction(
                        request -> Mono.just(ClientResponse.create(HttpStatus.OK, ExchangeStrategies.withDefaults())
                                .build()))
                .build();
    }

    @TearDown
    public void stop() {
        context.close();
    }

    private Object get(RestClient client) {
        Supplier<Object> request =
                () -> client.get().uri("http://stock/items").retrieve().toBodilessEntity();
        return advice.equals("resilience4j") ? theirs.executeSupplier(request) : request.get();
    }

    @Benchmark
    public Object restClient() {
        return get(rest);
    }

    @Benchmark
    public Object balanced(Behind behind) {
        return get(behind.client);
    }

    @Benchmark
    public Object webClient() {
        var response = web.get().uri("http://stock/items").retrieve().toBodilessEntity();
        return (advice.equals("resilience4j")
                        ? response.transformDeferred(CircuitBreakerOperator.of(theirs))
                        : response)
                .block();
    }
}
