package dev.circuitbreaker.spring.testing;

import static org.awaitility.Awaitility.await;

import dev.circuitbreaker.core.ManualTicker;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Primary;

/** Gives every breaker a call timeout, and a ticker that drives it. Add it to a context's beans. */
public final class Timeouts {
    public static final String SETTING = "circuit-breaker.defaults.call-timeout=2s";
    public static final Duration LIMIT = Duration.ofSeconds(2);

    @Bean
    @Primary
    ManualTicker manualTicker() {
        return new ManualTicker();
    }

    public static void expire(ApplicationContext context) {
        context.getBean(ManualTicker.class).advance(LIMIT);
    }

    /** Makes a call on another thread, and lets its time run out once the backend has the request. */
    public static <T> CompletableFuture<T> expire(App app, Backend backend, Supplier<T> call) {
        int before = backend.requests.get();
        CompletableFuture<T> result = CompletableFuture.supplyAsync(call, task -> new Thread(task).start());
        await().atMost(Duration.ofSeconds(30)).until(() -> backend.requests.get() > before);
        expire(app.context);
        return result.orTimeout(30, TimeUnit.SECONDS);
    }
}
