package dev.circuitbreaker.spring.cloud;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.core.Permit;
import dev.circuitbreaker.spring.autoconfigure.SpringCloudProtectionAutoConfiguration;
import dev.circuitbreaker.spring.testing.App;
import dev.circuitbreaker.spring.testing.Backend;
import dev.circuitbreaker.spring.testing.Contexts;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.cloud.client.circuitbreaker.CircuitBreakerFactory;
import org.springframework.cloud.gateway.route.RouteLocator;
import org.springframework.cloud.gateway.route.builder.RouteLocatorBuilder;
import org.springframework.cloud.openfeign.CircuitBreakerNameResolver;
import org.springframework.cloud.openfeign.EnableFeignClients;
import org.springframework.cloud.openfeign.FallbackFactory;
import org.springframework.cloud.openfeign.FeignClient;
import org.springframework.context.annotation.Bean;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

class CloudTest extends Contexts {
    @AutoClose
    private final Backend backend = new Backend();

    @FeignClient(name = "stock", url = "${backend}", fallbackFactory = Spare.class)
    public interface Stock {
        @GetMapping("/{status}")
        String get(@PathVariable("status") int status);

        @GetMapping("/500")
        String other();
    }

    @EnableFeignClients(clients = Stock.class)
    static class Spare implements FallbackFactory<Stock> {
        @Override
        public Stock create(Throwable cause) {
            return new Stock() {
                @Override
                public String get(int status) {
                    return cause.getClass().getSimpleName();
                }

                @Override
                public String other() {
                    return get(0);
                }
            };
        }
    }

    @Test
    void aFeignClientsMethodsShareOneBreaker() {
        try (App app = new App(
                WebApplicationType.NONE,
                List.of(Spare.class),
                "test.with=springframework.cloud,openfeign",
                "spring.cloud.openfeign.circuitbreaker.enabled=true",
                "backend=" + backend.url(""),
                "circuit-breaker.services.stock.failure-threshold=2")) {
            Stock stock = app.bean(Stock.class);
            assertThat(List.of(stock.get(200), stock.get(404), stock.other(), stock.get(503), stock.get(200)))
                    .containsExactly(
                            "body 200",
                            "NotFound",
                            "InternalServerError",
                            "RetryableException",
                            "CircuitBreakerException");
            assertThat(app.bean(CircuitBreakerRegistry.class).getStates()).containsOnlyKeys("stock");
            assertThat(counts(app.breaker("stock"))).containsExactly(2L, 2L, 0L);
            assertThat(app.breaker("stock").snapshot().retryAfter()).hasValue(Duration.ofMinutes(2));
        }
    }

    @RestController
    static class Routes {
        @Bean
        RouteLocator locator(RouteLocatorBuilder builder, @Value("${backend}") String backend) {
            return builder.routes()
                    .route(route -> route.path("/plain/*")
                            .filters(filters -> filters.circuitBreaker(config ->
                                    config.setName("stock").addStatusCode("500").addStatusCode("404")))
                            .uri(backend))
                    .route(route -> route.path("/spared/*")
                            .filters(filters -> filters.circuitBreaker(
                                    config -> config.setName("stock").setFallbackUri("forward:/spare")))
                            .uri(backend))
                    .build();
        }

        @GetMapping("/spare")
        String spare() {
            return "spare";
        }
    }

    @Test
    void aGatewayRouteOpensFallsBackOrAnswers503() {
        try (App app = new App(
                WebApplicationType.REACTIVE,
                List.of(Routes.class),
                "test.with=springframework.cloud,gateway",
                App.NO_GRPC,
                "backend=" + backend.url(""),
                "circuit-breaker.services.stock.failure-threshold=3",
                "circuit-breaker.services.stock.max-concurrent-calls=1")) {
            Permit onlySlot = app.breaker("stock").acquire();
            assertThat(app.get("/plain/200").statusCode()).isEqualTo(503);
            assertThat(app.get("/spared/200").body()).isEqualTo("spare");
            onlySlot.ignore();

            assertThat(app.get("/plain/200").body()).isEqualTo("body 200");
            // The client can have the whole body just before the route completes.
            await().until(app.breaker("stock")::canExecute);
            assertThat(app.get("/spared/reset").body()).isEqualTo("spare");
            app.get("/plain/500");
            app.get("/plain/404");

            HttpResponse<String> refused = app.get("/plain/200");
            assertThat(refused.statusCode()).isEqualTo(503);
            assertThat(refused.body()).doesNotContain("stock");
            assertThat(app.get("/spared/200").body()).isEqualTo("spare");
            assertThat(counts(app.breaker("stock"))).containsExactly(1L, 3L, 1L);
        }
    }

    @Test
    void bothFactoriesShareALimitAndGiveItsRefusalToTheFallback() {
        runner.withPropertyValues("circuit-breaker.services.stock.max-concurrent-calls=1")
                .run(context -> {
                    var breakers = new CloudBreakers(registry(context), true, name -> true);
                    var blocking = new BlockingFactory(breakers).create("stock");
                    var reactive = new ReactiveFactory(breakers).create("stock");
                    Function<Throwable, String> why = thrown -> thrown instanceof CircuitBreakerException refusal
                            ? refusal.getKind().name()
                            : "failed";

                    var stream = reactive.run(Flux.just("first").concatWith(Flux.never()), Flux::error)
                            .subscribe();
                    assertThat(blocking.run(() -> "real", why)).isEqualTo("LIMIT");
                    assertThat(reactive.run(Mono.just("real"), why.andThen(Mono::just))
                                    .block())
                            .isEqualTo("LIMIT");
                    stream.dispose();

                    assertThat(blocking.run(
                                    () -> {
                                        throw new IllegalStateException();
                                    },
                                    why))
                            .isEqualTo("failed");
                    assertThat(reactive.run(Mono.<String>error(new IOException()), why.andThen(Mono::just))
                                    .block())
                            .isEqualTo("failed");
                    assertThat(blocking.run(() -> "real", why)).isEqualTo("real");
                    assertThat(breaker(context, "stock").snapshot().running()).hasValue(0);
                });
    }

    @Test
    void backsOffForAnotherFactoryOrWithoutSpringCloud() {
        ApplicationContextRunner cloud =
                runner.withConfiguration(AutoConfigurations.of(SpringCloudProtectionAutoConfiguration.class));
        cloud.run(context ->
                assertThat(context).hasSingleBean(BlockingFactory.class).hasSingleBean(ReactiveFactory.class));
        cloud.withBean("theirs", CircuitBreakerFactory.class, () -> new BlockingFactory(null))
                .run(context -> assertThat(context)
                        .doesNotHaveBean("circuitProtectedCloudFactory")
                        .doesNotHaveBean(CircuitBreakerNameResolver.class));
        cloud.withClassLoader(new FilteredClassLoader("org.springframework.cloud"))
                .run(context -> assertThat(context).doesNotHaveBean(BlockingFactory.class));
    }

    @FeignClient(name = "plain", url = "${backend}")
    public interface Plain {
        @GetMapping("/404")
        String missing();
    }

    @EnableFeignClients(clients = Plain.class)
    static class WithoutFallback {}

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void aFeignClientWithNoFallbackIsNotSaidToHaveUsedOne(CapturedOutput log) {
        try (App app = new App(
                WebApplicationType.NONE,
                List.of(WithoutFallback.class),
                "test.with=springframework.cloud,openfeign",
                "spring.cloud.openfeign.circuitbreaker.enabled=true",
                "backend=" + backend.url(""))) {
            assertThatThrownBy(app.bean(Plain.class)::missing)
                    .hasRootCauseInstanceOf(feign.FeignException.NotFound.class);
            assertThat(app.breaker("plain").snapshot().fallbacks()).isZero();
            assertThat(log).doesNotContain("used a fallback");
        }
    }
}
