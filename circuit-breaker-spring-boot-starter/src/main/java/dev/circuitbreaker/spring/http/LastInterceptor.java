package dev.circuitbreaker.spring.http;

import dev.circuitbreaker.core.Ending;
import java.io.IOException;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Collections;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.http.HttpRequest;
import org.springframework.http.client.ClientHttpRequest;
import org.springframework.http.client.ClientHttpRequestExecution;
import org.springframework.http.client.ClientHttpRequestInitializer;
import org.springframework.http.client.ClientHttpRequestInterceptor;
import org.springframework.http.client.ClientHttpResponse;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Sits next to a blocking client's connection, and notes what the host did. The application adds its interceptors after
 * Boot's customizers have run, and Spring has no hook after that, so this one moves to the end before a request is sent.
 */
enum LastInterceptor implements ClientHttpRequestInterceptor, ClientHttpRequestInitializer {
    INSTANCE;

    static final String EXCHANGE = Exchange.class.getName();

    /** If Spring renames the field, this interceptor stays where it was added. */
    private static final @Nullable Field CHAIN = chainField();

    private static @Nullable Field chainField() {
        String type = "org.springframework.http.client.InterceptingClientHttpRequest";
        ClassLoader loader = ClientHttpRequest.class.getClassLoader();
        Field field = ClassUtils.isPresent(type, loader)
                ? ReflectionUtils.findField(ClassUtils.resolveClassName(type, loader), "interceptors")
                : null;
        return field != null && field.trySetAccessible() ? field : null;
    }

    /** The list is the client's own. Every request passes here before it reads the list, so none sees it change. */
    @Override
    public void initialize(ClientHttpRequest request) {
        if (CHAIN != null
                && CHAIN.getDeclaringClass().isInstance(request)
                && ReflectionUtils.getField(CHAIN, request) instanceof ArrayList<?> chain) {
            synchronized (chain) {
                int place = chain.indexOf(this);
                if (place >= 0 && place < chain.size() - 1) {
                    Collections.rotate(chain.subList(place, chain.size()), -1);
                }
            }
        }
    }

    @Override
    public ClientHttpResponse intercept(HttpRequest request, byte[] body, ClientHttpRequestExecution execution)
            throws IOException {
        if (!(request.getAttributes().get(EXCHANGE) instanceof Exchange exchange)) {
            return execution.execute(request, body);
        }
        ClientHttpResponse response = null;
        try {
            exchange.asked();
            response = execution.execute(request, body);
            // Some clients wait for the response only when they are asked for its status.
            exchange.ended(HostBreakers.endingOf(response.getStatusCode(), response.getHeaders()));
            return response;
        } catch (Throwable thrown) {
            exchange.ended(new Ending.Threw(thrown));
            if (response != null) {
                response.close();
            }
            throw thrown;
        }
    }

    static final class Hints implements RuntimeHintsRegistrar {
        @Override
        public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
            if (CHAIN != null) {
                hints.reflection().registerField(CHAIN);
            }
        }
    }
}
