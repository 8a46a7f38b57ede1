package dev.circuitbreaker.spring.tracing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import brave.Tracing;
import brave.handler.MutableSpan;
import brave.handler.SpanHandler;
import brave.propagation.TraceContext;
import com.zaxxer.hikari.HikariDataSource;
import dev.circuitbreaker.core.BackgroundWork;
import dev.circuitbreaker.core.CallTimeoutException;
import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.core.ManualTicker;
import dev.circuitbreaker.core.engine.Cause;
import dev.circuitbreaker.core.util.Log;
import dev.circuitbreaker.spring.CircuitProtected;
import dev.circuitbreaker.spring.autoconfigure.CircuitProtectionAutoConfiguration;
import dev.circuitbreaker.spring.metrics.BreakerMeters;
import dev.circuitbreaker.spring.testing.App;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.observation.DefaultMeterObservationHandler;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.tracing.brave.bridge.BraveCurrentTraceContext;
import io.micrometer.tracing.brave.bridge.BraveTracer;
import io.micrometer.tracing.handler.DefaultTracingObservationHandler;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.logging.Logger;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;

/** Spans as a real tracer exports them. */
class TracingTest {
    final List<MutableSpan> spans = new CopyOnWriteArrayList<>();
    final Tracing tracing = Tracing.newBuilder()
            .addSpanHandler(new SpanHandler() {
                @Override
                public boolean end(TraceContext context, MutableSpan span, Cause cause) {
                    return spans.add(span);
                }
            })
            .build();
    final ManualTicker ticker = new ManualTicker();
    final MeterRegistry meters = new SimpleMeterRegistry();
    final ObservationRegistry observations = traced(ObservationRegistry.create());

    final ApplicationContextRunner runner = new ApplicationContextRunner()
            .withConfiguration(
                    AutoConfigurations.of(AopAutoConfiguration.class, CircuitProtectionAutoConfiguration.class))
            .withBean(ManualTicker.class, () -> ticker)
            .withBean(ObservationRegistry.class, () -> observations)
            .withBean(Shop.class)
            .withPropertyValues("circuit-breaker.defaults.call-timeout=1s");

    @SuppressWarnings("deprecation") // The newer Boot line has a builder for the handler, and the older has not.
    ObservationRegistry traced(ObservationRegistry registry) {
        registry.observationConfig()
                .observationHandler(new DefaultMeterObservationHandler(meters))
                .observationHandler(new DefaultTracingObservationHandler(new BraveTracer(
                        tracing.tracer(), new BraveCurrentTraceContext(tracing.currentTraceContext()))));
        return registry;
    }

    @Test
    void aSpanAndACounterShowRetries() {
        runner.run(context -> {
            context.getBean(BreakerMeters.class).bindTo(meters);
            AtomicInteger tries = new AtomicInteger();
            Observation.createNotStarted("request", observations)
                    .observe(() -> context.getBean(Shop.class).retried(() -> 1 / (tries.incrementAndGet() / 2)));
            assertThat(spans)
                    .singleElement()
                    .extracting(span -> span.tag("circuit.breaker.retries"))
                    .isEqualTo("1");
            assertThat(meters.get("circuit.breaker.retries")
                            .tag("name", "prices")
                            .functionCounter()
                            .count())
                    .isEqualTo(1);
        });
    }

    @RestController
    static class Shop {
        @CircuitProtected(name = "prices", idempotent = true)
        public int retried(Supplier<Integer> work) {
            return work.get();
        }

        @CircuitProtected(name = "100% shop", fallbackMethod = "spare")
        public String blocking(Supplier<String> work) {
            return work.get();
        }

        @CircuitProtected("100% shop")
        public CompletableFuture<String> future(CompletableFuture<String> work) {
            return work;
        }

        @GetMapping("/mono")
        @CircuitProtected(name = "100% shop", fallbackMethod = "spareMono")
        public Mono<String> mono() {
            return Mono.error(new IOException());
        }

        @CircuitProtected("100% shop")
        public Flux<String> flux() {
            return Flux.just("one", "two");
        }

        @CircuitProtected(name = "100% shop", fallbackMethod = "lateFuture")
        public CompletableFuture<String> silentFuture(Supplier<String> spare) {
            return new CompletableFuture<>();
        }

        @CircuitProtected(name = "100% shop", fallbackMethod = "lateMono")
        public Mono<String> silentMono(Supplier<String> spare) {
            return Mono.never();
        }

        CompletableFuture<String> lateFuture(Supplier<String> spare, Exception cause) {
            return CompletableFuture.completedFuture(spare.get());
        }

        Mono<String> lateMono(Supplier<String> spare, Exception cause) {
            return Mono.just(spare.get());
        }

        String spare(Exception cause) {
            return "spare";
        }

        Mono<String> spareMono(Exception cause) {
            return Mono.just("spare");
        }
    }

    @AfterEach
    void close() {
        tracing.close();
    }

    void inRequest(Runnable work) {
        Observation.createNotStarted("request", observations).observe(work);
    }

    static String marks(MutableSpan span) {
        return Stream.of("name", "outcome", "cause", "fallback")
                .map(key -> span.tag("circuit.breaker." + key))
                .filter(Objects::nonNull)
                .collect(Collectors.joining(", "));
    }

    static String fail() {
        throw new IllegalStateException();
    }

    @Test
    void aChargeAFallbackAndARefusalGiveDifferentSpans() {
        runner.run(context -> {
            Shop shop = context.getBean(Shop.class);
            inRequest(() -> shop.blocking(() -> "charged"));
            inRequest(() -> shop.blocking(TracingTest::fail));
            context.getBean(CircuitBreakerRegistry.class).get("100% shop").forceOpen();
            inRequest(() -> shop.blocking(() -> "charged"));
            assertThat(spans)
                    .map(TracingTest::marks)
                    .containsExactly(
                            "",
                            "100% shop, failure, java.lang.IllegalStateException, true",
                            "100% shop, rejected, FORCED, true");
            assertThat(spans.get(2).annotations())
                    .map(Map.Entry::getValue)
                    .containsExactly("circuit.breaker.rejected 100% shop: FORCED");
        });
    }

    @Test
    void aFutureThatTimesOutElsewhereMarksTheSpanThatStartedIt() {
        runner.run(context -> {
            inRequest(() -> {
                var result = context.getBean(Shop.class).future(new CompletableFuture<>());
                CompletableFuture.runAsync(() -> ticker.advance(Duration.ofSeconds(1)))
                        .join();
                assertThat(result).isCompletedExceptionally();
            });
            assertThat(spans)
                    .map(TracingTest::marks)
                    .containsExactly("100% shop, failure, " + CallTimeoutException.class.getName() + ", false");
        });
    }

    String traceId() {
        TraceContext current = tracing.currentTraceContext().get();
        return current == null ? "none" : current.traceIdString();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void afterATimeoutElsewhereTheFallbackAndOurWarningAreInTheCallersTrace(boolean mono) {
        List<String> warnedIn = new CopyOnWriteArrayList<>();
        Logger log = Logger.getLogger(Log.LOG.getName());
        log.setFilter(entry -> !entry.getMessage().contains("used a fallback") || warnedIn.add(traceId()));
        try {
            runner.run(context -> inRequest(() -> {
                Shop shop = context.getBean(Shop.class);
                var answer = mono
                        ? shop.silentMono(this::traceId)
                                .contextWrite(
                                        Context.of("micrometer.observation", observations.getCurrentObservation()))
                                .toFuture()
                        : shop.silentFuture(this::traceId);
                // A thread that inherited the trace would prove nothing.
                CompletableFuture.runAsync(
                                () -> ticker.advance(Duration.ofSeconds(1)),
                                task -> new Thread(null, task, "timer", 0, false).start())
                        .join();

                assertThat(traceId()).isNotEqualTo("none");
                assertThat(answer).succeedsWithin(Duration.ofSeconds(30)).isEqualTo(traceId());
                assertThat(warnedIn).containsExactly(traceId());
            }));
        } finally {
            log.setFilter(null);
        }
    }

    @Test
    void aDataSourceMarksItsRefusal() {
        runner.withBean("pool", HikariDataSource.class)
                .withPropertyValues("circuit-breaker.services.db.data-sources=pool")
                .run(context -> {
                    context.getBean(CircuitBreakerRegistry.class).get("db").forceOpen();
                    inRequest(() -> assertThatThrownBy(context.getBean(DataSource.class)::getConnection)
                            .isInstanceOf(CircuitBreakerException.class));
                    assertThat(spans).map(TracingTest::marks).containsExactly("db, rejected, FORCED, false");
                });
    }

    @Test
    void webFluxAndHttpClientsMarkTheirOwnSpans() {
        try (App app = new App(
                WebApplicationType.REACTIVE,
                List.of(Shop.class),
                App.EXPOSED,
                "circuit-breaker.http-clients.enabled=true",
                "management.endpoint.health.show-details=always")) {
            traced(app.bean(ObservationRegistry.class));
            assertThat(app.get("/mono").body()).isEqualTo("spare");
            await().until(() -> spans.size() == 1);

            app.bean(CircuitBreakerRegistry.class)
                    .get("http", app.url("").substring("http://".length()))
                    .forceOpen();
            assertThatThrownBy(() -> app.bean(WebClient.Builder.class)
                            .build()
                            .get()
                            .uri(app.url("/mono"))
                            .retrieve()
                            .toBodilessEntity()
                            .block())
                    .isInstanceOf(CircuitBreakerException.class);
            await().until(() -> spans.size() == 2);
            assertThat(spans)
                    .map(TracingTest::marks)
                    .containsExactly("100% shop, failure, java.io.IOException, true", "http, rejected, FORCED, false");
            assertThat(App.json(app.get("/actuator/health/circuitBreakers"), "$.details.keysNotClosed"))
                    .isEqualTo(Map.of("http", 1));
        }
    }

    @Test
    void eachAnnotatedCallCanBeASpanAndATimer() {
        runner.withPropertyValues("circuit-breaker.observations.enabled=true").run(context -> {
            Shop shop = context.getBean(Shop.class);
            inRequest(() -> {
                shop.blocking(() -> "charged");
                shop.future(CompletableFuture.completedFuture("charged")).join();
                shop.flux().blockFirst();
                shop.future(new CompletableFuture<>()).cancel(true);
                shop.mono().block();
                context.getBean(CircuitBreakerRegistry.class).get("100% shop").forceOpen();
                shop.blocking(() -> "charged");
            });
            MutableSpan request = spans.remove(spans.size() - 1);
            assertThat(spans)
                    .allMatch(span -> request.id().equals(span.parentId()))
                    .map(span -> span.tag("outcome"))
                    .containsExactly("success", "success", "success", "ignored", "failure", "rejected");
            assertThat(marks(spans.get(4))).isEqualTo("100% shop, failure, java.io.IOException, true");
            assertThat(meters.get("circuit.breaker.duration")
                            .tags("name", "100% shop", "outcome", "success")
                            .timer()
                            .count())
                    .isEqualTo(3);
        });
    }

    @Test
    void aFailureInWorkThatRepeatsIsAFailureInItsSpanToo() {
        runner.withPropertyValues("circuit-breaker.observations.enabled=true").run(context -> {
            AtomicInteger tries = new AtomicInteger();
            BackgroundWork.waitingUpTo(Duration.ofMinutes(1))
                    .repeating()
                    .run(() -> context.getBean(Shop.class)
                            .blocking(() -> tries.incrementAndGet() == 1 ? fail() : "charged"));
            assertThat(spans).map(span -> span.tag("outcome")).containsExactly("failure", "success");
        });
    }

    @Test
    void observationsWithNoRegistryAreAMistake() {
        new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(CircuitProtectionAutoConfiguration.class))
                .withPropertyValues("circuit-breaker.observations.enabled=true", "circuit-breaker.strict=true")
                .run(context -> assertThat(context).getFailure().hasMessageContaining("no ObservationRegistry"));
    }
}
