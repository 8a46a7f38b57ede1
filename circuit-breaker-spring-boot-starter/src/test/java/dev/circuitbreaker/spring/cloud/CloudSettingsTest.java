package dev.circuitbreaker.spring.cloud;

import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.spring.autoconfigure.SpringCloudProtectionAutoConfiguration;
import dev.circuitbreaker.spring.testing.App;
import dev.circuitbreaker.spring.testing.Backend;
import dev.circuitbreaker.spring.testing.Contexts;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.cloud.openfeign.EnableFeignClients;
import org.springframework.cloud.openfeign.FeignClient;
import org.springframework.web.bind.annotation.GetMapping;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

@ExtendWith(OutputCaptureExtension.class)
class CloudSettingsTest extends Contexts {
    private final ApplicationContextRunner cloud =
            runner.withConfiguration(AutoConfigurations.of(SpringCloudProtectionAutoConfiguration.class));

    @FeignClient(name = "http://stores", url = "${backend}")
    public interface WithScheme {
        @GetMapping("/200")
        String get();
    }

    @FeignClient(name = "stores/api", url = "${backend}")
    public interface WithPath {
        @GetMapping("/200")
        String get();
    }

    @EnableFeignClients(clients = {WithScheme.class, WithPath.class})
    static class Clients {}

    @Test
    void aFeignClientsNameMayHaveASchemeOrAPath(CapturedOutput log) {
        try (Backend backend = new Backend();
                App app = new App(
                        WebApplicationType.NONE,
                        List.of(Clients.class),
                        "test.with=springframework.cloud,openfeign",
                        "spring.cloud.openfeign.circuitbreaker.enabled=true",
                        "spring.cloud.openfeign.circuitbreaker.alphanumeric-ids.enabled=true",
                        "backend=http://" + backend.host())) {
            assertThat(List.of(
                            app.bean(WithScheme.class).get(),
                            app.bean(WithPath.class).get()))
                    .containsOnly("body 200");
            assertThat(app.bean(CircuitBreakerRegistry.class).getStates()).containsOnlyKeys("stores", "stores-api");
            assertThat(log).contains("alphanumeric-ids.enabled has no effect");
        }
    }

    @Test
    void longIdsKeepBreakersOfTheirOwn() {
        cloud.run(context -> {
            for (String id : List.of("x".repeat(300) + 1, "x".repeat(300) + 2)) {
                assertThat(context.getBean(BlockingFactory.class).create(id).run(() -> "real"))
                        .isEqualTo("real");
            }
            assertThat(registry(context).getStates()).hasSize(2);
        });
    }

    @Test
    void switchedOffTheFactoriesRefuseNothingAndFallbacksStillAnswer() {
        cloud.withPropertyValues("circuit-breaker.enabled=false").run(context -> {
            registry(context).get("stock").forceOpen();
            var blocking = context.getBean(BlockingFactory.class).create("stock");
            var reactive = context.getBean(ReactiveFactory.class).create("stock");
            assertThat(blocking.run(() -> "real")).isEqualTo("real");
            assertThat(reactive.run(Mono.just("real")).block()).isEqualTo("real");
            assertThat(blocking.run(() -> Integer.valueOf("text"), thrown -> -1))
                    .isEqualTo(-1);
            assertThat(reactive.run(Flux.<String>error(new IOException()), thrown -> Flux.just("spare"))
                            .blockLast())
                    .isEqualTo("spare");
        });
    }

    @Test
    void settingsForAGroupOfIdsAreAWarning(CapturedOutput log) {
        cloud.withPropertyValues("circuit-breaker.services.stock.failure-threshold=2")
                .run(context -> context.getBean(BlockingFactory.class).create("StockGet", "stock"));
        assertThat(log).contains("The settings of 'stock' do not reach");
    }
}
