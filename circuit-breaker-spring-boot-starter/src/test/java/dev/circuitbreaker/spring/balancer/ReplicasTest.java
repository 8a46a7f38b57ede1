package dev.circuitbreaker.spring.balancer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.engine.Gate;
import dev.circuitbreaker.core.engine.Service;
import dev.circuitbreaker.spring.testing.App;
import dev.circuitbreaker.spring.testing.RunningClock;
import dev.circuitbreaker.testsupport.Replica;
import java.net.ConnectException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntUnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.cloud.client.DefaultServiceInstance;
import org.springframework.cloud.client.ServiceInstance;
import org.springframework.cloud.client.loadbalancer.LoadBalanced;
import org.springframework.cloud.loadbalancer.annotation.LoadBalancerClient;
import org.springframework.cloud.loadbalancer.core.ServiceInstanceListSupplier;
import org.springframework.cloud.openfeign.EnableFeignClients;
import org.springframework.cloud.openfeign.FeignClient;
import org.springframework.context.annotation.Bean;
import org.springframework.http.HttpEntity;
import org.springframework.http.HttpMethod;
import org.springframework.http.client.SimpleClientHttpRequestFactory;
import org.springframework.util.Assert;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestOperations;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Flux;

/** Three real replicas behind Spring Cloud LoadBalancer. The fake clock moves as if 25 requests came in a second. */
class ReplicasTest {
    private static final String RETRY = "circuit-breaker.http-clients.retry=true";

    private final List<Replica> replicas = List.of(new Replica(), new Replica(), new Replica());

    enum Client {
        REST_CLIENT,
        REST_TEMPLATE,
        WEB_CLIENT,
        FEIGN,
        GATEWAY,
        GATEWAY_MVC
    }

    @FeignClient("stock")
    public interface Stock {
        @PostMapping("/")
        String post(String body);
    }

    /** Made by hand, as Spring Cloud's manual shows. */
    @EnableFeignClients(clients = Stock.class)
    @SuppressWarnings("removal") // Spring 7 retires RestTemplate, but applications still have it.
    static class Clients {
        private static SimpleClientHttpRequestFactory impatient() {
            SimpleClientHttpRequestFactory factory = new SimpleClientHttpRequestFactory();
            factory.setReadTimeout(400);
            return factory;
        }

        @Bean
        @LoadBalanced
        RestClient.Builder rest() {
            return RestClient.builder().requestFactory(impatient());
        }

        @Bean
        @LoadBalanced
        org.springframework.web.client.RestTemplate template() {
            return new org.springframework.web.client.RestTemplate(impatient());
        }

        @Bean
        @LoadBalanced
        WebClient.Builder web() {
            return WebClient.builder();
        }
    }

    @AfterEach
    void stop() {
        replicas.forEach(Replica::close);
    }

    private App start(Client client, String... more) {
        boolean mvc = client == Client.GATEWAY_MVC;
        String route = "spring.cloud.gateway.server." + (mvc ? "webmvc" : "webflux") + ".routes[0].";
        List<String> properties = new ArrayList<>(List.of(
                "test.with=springframework.cloud,loadbalancer,openfeign"
                        + (client == Client.GATEWAY ? ",gateway" : mvc ? ",gateway.server.mvc" : ""),
                "spring.cloud.gateway.server.webflux.enabled=" + !mvc,
                "spring.http.client.read-timeout=400ms",
                "spring.http.clients.read-timeout=400ms",
                App.NO_GRPC,
                "circuit-breaker.http-clients.enabled=true",
                "circuit-breaker.load-balancer.enabled=true",
                "circuit-breaker.services.stock.preset=adaptive",
                "spring.cloud.loadbalancer.retry.enabled=false",
                "spring.cloud.openfeign.client.config.stock.read-timeout=400",
                "spring.cloud.openfeign.client.config.stock.connect-timeout=400",
                "spring.cloud.gateway.server.webflux.httpclient.response-timeout=400ms",
                route + "id=stock",
                route + "uri=lb://stock",
                route + "predicates[0]=Path=/orders"));
        for (int i = 0; i < 3; i++) {
            properties.add("spring.cloud.discovery.client.simple.instances.stock[" + i + "].uri=http://"
                    + replicas.get(i).host());
        }
        properties.addAll(List.of(more));
        return new App(
                client == Client.GATEWAY
                        ? WebApplicationType.REACTIVE
                        : mvc ? WebApplicationType.SERVLET : WebApplicationType.NONE,
                mvc ? List.of() : List.of(Clients.class),
                properties.toArray(String[]::new));
    }

    /** Returns what sends so many requests, and tells how many failed. */
    @SuppressWarnings("removal")
    private static IntUnaryOperator sender(App app, Client client, HttpMethod method) {
        String url = "http://stock/";
        if (client == Client.GATEWAY || client == Client.GATEWAY_MVC) {
            return counting(app, () -> Assert.state(app.post("/orders", "{}").statusCode() == 200, "Not served"));
        }
        RestClient rest = app.context.getBean("rest", RestClient.Builder.class).build();
        WebClient web = app.context.getBean("web", WebClient.Builder.class).build();
        Runnable send = switch (client) {
            case REST_CLIENT ->
                () -> rest.method(method).uri(url).body("order").retrieve().toBodilessEntity();
            case REST_TEMPLATE ->
                () -> app.bean(RestOperations.class).exchange(url, method, new HttpEntity<>("order"), String.class);
            // The balancer never hears of a request that is cancelled like this.
            case WEB_CLIENT ->
                () -> web.method(method)
                        .uri(url)
                        .bodyValue("order")
                        .retrieve()
                        .toBodilessEntity()
                        .block(Duration.ofSeconds(1));
            default -> () -> app.bean(Stock.class).post("order");
        };
        return counting(app, send);
    }

    private static IntUnaryOperator counting(App app, Runnable send) {
        return requests -> (int) IntStream.range(0, requests)
                .filter(i -> {
                    app.clock.advance(Duration.ofMillis(40));
                    return catchThrowable(send::run) != null;
                })
                .count();
    }

    private static Map<String, CircuitState> states(App app) {
        return app.bean(CircuitBreakerRegistry.class).getKeys("stock").entrySet().stream()
                .collect(Collectors.toMap(
                        Map.Entry::getKey, key -> key.getValue().getState()));
    }

    @ParameterizedTest
    @EnumSource
    void aSickReplicaIsLeftOutAndTakenBack(Client client) {
        try (App app = start(client)) {
            IntUnaryOperator failed = sender(app, client, HttpMethod.POST);
            assertThat(failed.applyAsInt(30)).isZero();
            for (int i = 0; i < 3; i++) {
                Replica sick = replicas.get(i);
                if (i == 0) {
                    sick.close();
                } else {
                    sick.status = i == 1 ? 500 : Replica.HANG;
                }
                assertThat(failed.applyAsInt(120)).as("fault %d", i).isBetween(3, 8);
                assertThat(states(app).get(sick.host())).isNotEqualTo(CircuitState.CLOSED);
                Service stock = Gate.of(app.breaker("stock")).service();
                assertThat(stock.replicasLeftOut()).contains(List.of(sick.host()));
                // A request that its caller cancels has not failed.
                if (client != Client.WEB_CLIENT || i != 2) {
                    assertThat(stock.failures().list().get(0).origin().host()).isEqualTo(sick.host());
                }

                if (i == 0) {
                    sick.start();
                }
                sick.status = 200;
                app.clock.advance(Duration.ofSeconds(8));
                sick.requests.set(0);
                assertThat(failed.applyAsInt(60)).isZero();
                assertThat(sick.requests.get()).isGreaterThan(15);
                assertThat(states(app)).hasSize(3).doesNotContainValue(CircuitState.OPEN);
            }
            assertThat(app.breaker("stock").snapshot().rejected()).isZero();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"REST_CLIENT", "REST_TEMPLATE", "WEB_CLIENT"})
    void aRetryGoesToAnotherReplica(Client client) {
        try (App app = start(client, RETRY);
                var time = new RunningClock(app)) {
            replicas.get(1).status = 500;
            assertThat(sender(app, client, HttpMethod.PUT).applyAsInt(30)).isZero();
            replicas.get(1).close();
            app.clock.advance(Duration.ofMinutes(1));
            assertThat(sender(app, client, HttpMethod.POST).applyAsInt(30)).isZero();
            assertThat(replicas.get(0).requests.get() + replicas.get(2).requests.get())
                    .isEqualTo(60);
            assertThat(app.breaker("stock").snapshot().retries()).isGreaterThan(3);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"REST_CLIENT", "WEB_CLIENT"})
    void aBuilderMadeByHandIsProtected(Client client) {
        try (App app = start(client, "circuit-breaker.load-balancer.enabled=false")) {
            replicas.forEach(replica -> replica.status = 500);
            assertThat(sender(app, client, HttpMethod.POST).applyAsInt(20)).isEqualTo(20);
            assertThat(replicas.stream()
                            .mapToInt(replica -> replica.requests.get())
                            .sum())
                    .isEqualTo(5);
        }
    }

    @Test
    void troubleThatAllShareLeavesNobodyOutAndNeverMoreThanHalf() {
        try (App app = start(Client.FEIGN)) {
            IntUnaryOperator failed = sender(app, Client.FEIGN, HttpMethod.POST);
            replicas.forEach(replica -> replica.status = 500);
            assertThat(failed.applyAsInt(60)).isEqualTo(60);
            assertThat(replicas).allMatch(replica -> replica.requests.get() == 20);

            replicas.get(0).status = 200;
            assertThat(failed.applyAsInt(150)).isLessThanOrEqualTo(100);
            assertThat(states(app).values())
                    .filteredOn(state -> state != CircuitState.CLOSED)
                    .hasSizeLessThan(2);
        }
    }

    @Test
    void anOperatorCanHoldOneReplicaOutAndObservingLeavesNoneOut() {
        try (App app = start(Client.FEIGN)) {
            IntUnaryOperator failed = sender(app, Client.FEIGN, HttpMethod.POST);
            assertThat(failed.applyAsInt(3)).isZero();
            app.bean(CircuitBreakerRegistry.class)
                    .get("stock", replicas.get(0).host())
                    .forceOpen();
            assertThat(failed.applyAsInt(30)).isZero();
            assertThat(replicas.get(0).requests).hasValue(1);
        }
        try (App app = start(Client.FEIGN, "circuit-breaker.defaults.mode=observe")) {
            replicas.get(0).status = 500;
            assertThat(sender(app, Client.FEIGN, HttpMethod.POST).applyAsInt(60))
                    .isEqualTo(20);
        }
    }

    /** Each time it is asked, one replica has left and another has come. */
    static class Churn {
        @Bean
        ServiceInstanceListSupplier changing() {
            AtomicInteger first = new AtomicInteger(1);
            return new ServiceInstanceListSupplier() {
                @Override
                public String getServiceId() {
                    return "stock";
                }

                @Override
                public Flux<List<ServiceInstance>> get() {
                    int from = first.getAndIncrement();
                    return Flux.just(IntStream.range(from, from + 3)
                            .<ServiceInstance>mapToObj(
                                    port -> new DefaultServiceInstance("" + port, "stock", "replica", port, false))
                            .toList());
                }
            };
        }
    }

    @LoadBalancerClient(name = "stock", configuration = Churn.class)
    static class Churning {}

    @Test
    void nothingIsKeptOfReplicasThatHaveLeft() {
        try (App app = new App(
                WebApplicationType.NONE,
                List.of(Churning.class),
                "test.with=springframework.cloud,loadbalancer",
                "circuit-breaker.load-balancer.enabled=true")) {
            var balancer = app.bean(org.springframework.cloud.client.loadbalancer.LoadBalancerClient.class);
            for (int i = 0; i < 2000; i++) {
                assertThatThrownBy(() -> balancer.execute("stock", replica -> {
                            throw new ConnectException();
                        }))
                        .isInstanceOf(ConnectException.class);
            }
            assertThat(states(app)).hasSizeLessThanOrEqualTo(1004).containsKey("replica:2000");
            app.clock.advance(Duration.ofSeconds(10));
            balancer.choose("stock");
            assertThat(states(app)).hasSize(3);
        }
    }
}
