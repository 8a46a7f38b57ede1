package dev.circuitbreaker.spring.actuate;

import dev.circuitbreaker.spring.setup.InstanceName;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Type;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.core.MethodParameter;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.core.env.Environment;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferUtils;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpInputMessage;
import org.springframework.http.HttpMethod;
import org.springframework.http.ResponseEntity;
import org.springframework.http.converter.HttpMessageConverter;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import org.springframework.stereotype.Component;
import org.springframework.web.bind.annotation.ControllerAdvice;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.reactive.HandlerMapping;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import org.springframework.web.servlet.mvc.method.annotation.RequestBodyAdviceAdapter;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Refuses a command's body past 64 KB, before more than that is in memory. A command is known by the pattern that it
 * matched, and so under any path, port or id.
 */
@ControllerAdvice
@ConditionalOnWebApplication
@Order(Ordered.HIGHEST_PRECEDENCE)
final class BodyLimit {
    private static final int MAX_BYTES = 64 * 1024;

    private final InstanceName instance;

    BodyLimit(InstanceName instance) {
        this.instance = instance;
    }

    @ExceptionHandler(TooLarge.class)
    ResponseEntity<Map<String, String>> refuse() {
        return ResponseEntity.status(413)
                .body(Map.of("error", "the body must be at most 64 KB", "instance", instance.get()));
    }

    private static boolean isCommand(@Nullable Object pattern) {
        return String.valueOf(pattern).endsWith("/{" + GivenFields.SELECTOR + "}");
    }

    static final class TooLarge extends RuntimeException {}

    /** A filter would not reach a separate management port. */
    @ControllerAdvice
    @ConditionalOnClass(name = "org.springframework.web.servlet.DispatcherServlet")
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    static final class OnMvc extends RequestBodyAdviceAdapter {
        @Override
        public boolean supports(
                MethodParameter parameter, Type type, Class<? extends HttpMessageConverter<?>> converter) {
            RequestAttributes request = RequestContextHolder.getRequestAttributes();
            return request != null
                    && isCommand(request.getAttribute(
                            org.springframework.web.servlet.HandlerMapping.BEST_MATCHING_PATTERN_ATTRIBUTE,
                            RequestAttributes.SCOPE_REQUEST));
        }

        @Override
        public HttpInputMessage beforeBodyRead(
                HttpInputMessage message,
                MethodParameter parameter,
                Type type,
                Class<? extends HttpMessageConverter<?>> converter)
                throws IOException {
            byte[] body = message.getBody().readNBytes(MAX_BYTES + 1);
            if (body.length > MAX_BYTES) {
                throw new TooLarge();
            }
            return new HttpInputMessage() {
                @Override
                public InputStream getBody() {
                    return new ByteArrayInputStream(body);
                }

                @Override
                public HttpHeaders getHeaders() {
                    return message.getHeaders();
                }
            };
        }
    }

    @Component
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
    static final class OnWebFlux implements WebFilter {
        /** The endpoint's own parts of its path, by which this leaves nearly every other request alone. */
        private final List<String> paths;

        OnWebFlux(Environment environment) {
            paths = Stream.of(BreakersEndpoint.ID, BreakersEndpoint.SECOND_ID)
                    .map(id -> environment.getProperty("management.endpoints.web.path-mapping." + id, id))
                    .toList();
        }

        @Override
        public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
            if (!exchange.getRequest().getMethod().equals(HttpMethod.POST)
                    || paths.stream().noneMatch(exchange.getRequest().getURI().getPath()::contains)) {
                return chain.filter(exchange);
            }
            var request = new ServerHttpRequestDecorator(exchange.getRequest()) {
                @Override
                public Flux<DataBuffer> getBody() {
                    Object pattern = exchange.getAttribute(HandlerMapping.BEST_MATCHING_PATTERN_ATTRIBUTE);
                    return isCommand(pattern) ? limited(super.getBody()) : super.getBody();
                }
            };
            return chain.filter(exchange.mutate().request(request).build());
        }

        /** The limit that {@code join} offers releases the last buffer twice, and Netty then drops the connection. */
        private static Flux<DataBuffer> limited(Flux<DataBuffer> body) {
            return DataBufferUtils.join(DataBufferUtils.takeUntilByteCount(body, MAX_BYTES + 1L))
                    .flatMapMany(whole -> {
                        if (whole.readableByteCount() <= MAX_BYTES) {
                            return Mono.just(whole);
                        }
                        DataBufferUtils.release(whole);
                        return Mono.error(new TooLarge());
                    });
        }
    }
}
