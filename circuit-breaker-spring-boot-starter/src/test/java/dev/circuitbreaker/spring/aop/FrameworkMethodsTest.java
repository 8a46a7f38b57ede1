package dev.circuitbreaker.spring.aop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.spring.CircuitProtected;
import dev.circuitbreaker.spring.testing.App;
import dev.circuitbreaker.spring.testing.Contexts;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.SmartLifecycle;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.WebDataBinder;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.InitBinder;
import org.springframework.web.bind.annotation.ModelAttribute;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

class FrameworkMethodsTest extends Contexts {
    @RestController
    @CircuitProtected("orders")
    static class Orders {
        @GetMapping("/orders")
        @ModelAttribute
        public String list(@RequestParam("page") int page) {
            throw new IllegalStateException();
        }

        @InitBinder
        public void bind(WebDataBinder binder) {}

        @ModelAttribute("shop")
        public String shop() {
            return "shop";
        }

        @ExceptionHandler
        public ResponseEntity<String> handle(RuntimeException e) {
            return ResponseEntity.status(502).body(e.getClass().getSimpleName());
        }
    }

    @Test
    void aControllerOpensAndItsOwnHandlerAnswers() {
        try (App app = new App(WebApplicationType.SERVLET, List.of(Orders.class), "circuit-breaker.strict=true")) {
            for (int i = 0; i < 5; i++) {
                assertThat(app.get("/orders?page=1").body()).isEqualTo("IllegalStateException");
            }
            assertThat(app.breaker("orders").getState()).isEqualTo(CircuitState.OPEN);
            assertThat(counts(app.breaker("orders"))).containsExactly(0L, 5L, 0L);
            app.breaker("orders").forceOpen();
            assertThat(app.get("/orders?page=1").body()).isEqualTo("CircuitBreakerException");
        }
    }

    @CircuitProtected("feed")
    static class Feed implements SmartLifecycle {
        private boolean running;

        public void poll() {}

        @Override
        public void start() {
            running = true;
        }

        @Override
        public void stop() {
            running = false;
        }

        @Override
        public boolean isRunning() {
            return running;
        }
    }

    @Test
    void anOpenBreakerDoesNotKeepABeanFromStopping() {
        runner.withBean(Feed.class).run(context -> {
            Feed feed = context.getBean(Feed.class);
            assertThat(counts(breaker(context, "feed"))).containsExactly(0L, 0L, 0L);
            breaker(context, "feed").forceOpen();
            assertThatThrownBy(feed::poll).hasMessageContaining("'feed'");
            context.stop();
            assertThat(feed.isRunning()).isFalse();
        });
    }
}
