package dev.circuitbreaker.spring.actuate;

import dev.circuitbreaker.core.engine.CallerThread;
import dev.circuitbreaker.spring.reactive.PublisherCall;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;
import org.springframework.http.server.PathContainer;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import org.springframework.util.LinkedMultiValueMap;
import org.springframework.util.MultiValueMap;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/**
 * The WebFlux side of {@link OperatorAccess}. A publisher learns of the exemption from Reactor's context. Blocking work, such as
 * a query on another scheduler, learns of it from the task that schedules it.
 */
final class WebFluxOperators implements WebFilter, Ordered {
    /** Says whether the operator's request that this thread works for is still going on. */
    private static final ThreadLocal<@Nullable BooleanSupplier> CURRENT = new ThreadLocal<>();

    private final EndpointPath endpoint;

    WebFluxOperators(EndpointPath endpoint) {
        this.endpoint = endpoint;
    }

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE + 1;
    }

    @Override
    public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
        String name = endpoint.nameIn(decoded(exchange.getRequest().getPath().pathWithinApplication()));
        if (name == null) {
            return chain.filter(exchange);
        }
        // Only now, so that an application whose endpoint is not used has no hook.
        Schedulers.onScheduleHook(WebFluxOperators.class.getName(), task -> passOn(CURRENT.get(), task));
        AtomicBoolean running = new AtomicBoolean(true);
        BooleanSupplier applies = running::get;
        Mono<Void> rest = Mono.defer(() -> chain.filter(naming(name, exchange)))
                .doFinally(signal -> running.set(false))
                .contextWrite(context -> context.put(PublisherCall.EXEMPTION, applies));
        return new Mono<>() {
            @Override
            public void subscribe(CoreSubscriber<? super Void> subscriber) {
                passOn(applies, () -> rest.subscribe(subscriber)).run();
            }
        };
    }

    private static Runnable passOn(@Nullable BooleanSupplier applies, Runnable task) {
        if (applies == null) {
            return task;
        }
        return () -> {
            BooleanSupplier outer = CURRENT.get();
            CURRENT.set(applies);
            try (var scope = CallerThread.exempt(applies)) {
                task.run();
            } finally {
                CURRENT.set(outer);
            }
        };
    }

    /** An encoded slash is part of a name, which then is no breaker's. */
    private static String decoded(PathContainer path) {
        return path.elements().stream()
                .map(part -> part instanceof PathContainer.PathSegment segment
                        ? segment.valueToMatch().replace("/", "%2F")
                        : part.value())
                .collect(Collectors.joining());
    }

    /** An operation cannot reach its request, so {@link UrlNames} gets the name as a parameter. */
    private static ServerWebExchange naming(String name, ServerWebExchange exchange) {
        var request = new ServerHttpRequestDecorator(exchange.getRequest()) {
            @Override
            public MultiValueMap<String, String> getQueryParams() {
                MultiValueMap<String, String> all = new LinkedMultiValueMap<>(super.getQueryParams());
                all.set(UrlNames.NAME, name);
                return all;
            }
        };
        return name.isEmpty() ? exchange : exchange.mutate().request(request).build();
    }
}
