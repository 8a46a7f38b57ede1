package dev.circuitbreaker.spring.cloud;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.circuitbreaker.core.CallTimeoutException;
import dev.circuitbreaker.spring.testing.App;
import dev.circuitbreaker.spring.testing.Backend;
import dev.circuitbreaker.spring.testing.Contexts;
import dev.circuitbreaker.spring.testing.Timeouts;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.boot.WebApplicationType;
import org.springframework.cloud.openfeign.EnableFeignClients;
import org.springframework.cloud.openfeign.FeignClient;
import org.springframework.web.bind.annotation.GetMapping;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

class CloudTimeoutTest extends Contexts {
    @AutoClose
    private final Backend backend = new Backend();

    @FeignClient(name = "stock", url = "${backend}")
    public interface Stock {
        @GetMapping("/hang")
        String get();
    }

    @EnableFeignClients(clients = Stock.class)
    static class Clients {}

    @Test
    void bothFactoriesAndFeignReportTheTimeout() {
        try (App app = new App(
                WebApplicationType.NONE,
                List.of(Timeouts.class, Clients.class),
                Timeouts.SETTING,
                "test.with=springframework.cloud,openfeign",
                "spring.cloud.openfeign.circuitbreaker.enabled=true",
                "backend=" + backend.url(""))) {
            Object blocking = app.bean(BlockingFactory.class)
                    .create("stock")
                    .<Object>run(
                            () -> {
                                Timeouts.expire(app.context);
                                return Mono.never().block(Duration.ofSeconds(10));
                            },
                            thrown -> thrown);
            assertThat(blocking).isInstanceOf(CallTimeoutException.class);

            var reactive = app.bean(ReactiveFactory.class).create("stock");
            var mono = reactive.run(Mono.<Throwable>never(), Mono::just).toFuture();
            var flux =
                    reactive.run(Flux.<Throwable>never(), Flux::just).single().toFuture();
            Timeouts.expire(app.context);
            assertThat(List.of(mono, flux)).allMatch(call -> call.getNow(null) instanceof CallTimeoutException);

            // Feign's default client ignores the interrupt, so the call is counted before it ends.
            var feign = Timeouts.expire(app, backend, app.bean(Stock.class)::get);
            assertThat(counts(app.breaker("stock"))).containsExactly(0L, 4L, 0L);
            backend.close();
            assertThatThrownBy(feign::join).cause().hasCauseInstanceOf(CallTimeoutException.class);
            assertThat(counts(app.breaker("stock"))).containsExactly(0L, 4L, 0L);
        }
    }
}
