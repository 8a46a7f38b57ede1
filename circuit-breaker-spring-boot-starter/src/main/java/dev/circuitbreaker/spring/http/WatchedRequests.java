package dev.circuitbreaker.spring.http;

import dev.circuitbreaker.core.engine.Body;
import dev.circuitbreaker.core.engine.Ending;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.lang.reflect.Field;
import java.net.URI;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.http.HttpMethod;
import org.springframework.http.HttpRequest;
import org.springframework.http.StreamingHttpOutputMessage;
import org.springframework.http.client.ClientHttpRequest;
import org.springframework.http.client.ClientHttpRequestFactory;
import org.springframework.http.client.ClientHttpResponse;
import org.springframework.http.client.support.HttpRequestWrapper;
import org.springframework.util.ReflectionUtils;

/**
 * Notes what the host did each time that a blocking client's request is really sent. An interceptor could not: the
 * application adds its own after ours, and on Spring 6 one that tries again skips those that follow it.
 */
final class WatchedRequests implements ClientHttpRequestFactory {
    private static final String ATTRIBUTE = WatchedRequests.class.getName();

    private static final String INTERCEPTED = "org.springframework.http.client.InterceptingClientHttpRequest";
    /** The field from which a request with interceptors gets the real ones. Spring has no hook for this. */
    private static final String FACTORY = "requestFactory";

    private final ClientHttpRequestFactory real;
    private volatile @Nullable Exchange<?> exchange;

    private WatchedRequests(ClientHttpRequestFactory real) {
        this.real = real;
    }

    /** Stands in for the factory of this one request. */
    static void watch(ClientHttpRequest request) {
        Field field = ReflectionUtils.findField(request.getClass(), FACTORY);
        try {
            if (request.getClass().getName().equals(INTERCEPTED)
                    && field != null
                    && field.trySetAccessible()
                    && field.get(request) instanceof ClientHttpRequestFactory real) {
                WatchedRequests watched = new WatchedRequests(real);
                field.set(request, watched);
                request.getAttributes().put(ATTRIBUTE, watched);
            }
        } catch (IllegalAccessException forbidden) {
            // The request is sent unwatched.
        }
    }

    /** Notes in the exchange what the host does from now on. Of an unwatched request, any exception is the host's. */
    static void follow(HttpRequest request, Exchange<?> exchange) {
        if (request.getAttributes().get(ATTRIBUTE) instanceof WatchedRequests watched) {
            watched.exchange = exchange;
        } else {
            exchange.asked();
        }
    }

    @Override
    public ClientHttpRequest createRequest(URI uri, HttpMethod method) throws IOException {
        Exchange<?> current = exchange;
        if (current == null) {
            return real.createRequest(uri, method);
        }
        current.asked();
        return new Request(real.createRequest(uri, method), current);
    }

    private static final class Request extends HttpRequestWrapper
            implements ClientHttpRequest, StreamingHttpOutputMessage {
        private final ClientHttpRequest real;
        private final Exchange<?> exchange;

        Request(ClientHttpRequest real, Exchange<?> exchange) {
            super(real);
            this.real = real;
            this.exchange = exchange;
        }

        @Override
        public OutputStream getBody() throws IOException {
            return real.getBody();
        }

        @Override
        public void setBody(Body body) {
            try {
                if (real instanceof StreamingHttpOutputMessage streaming) {
                    streaming.setBody(body);
                } else {
                    body.writeTo(real.getBody());
                }
            } catch (IOException unwritable) {
                throw new UncheckedIOException(unwritable);
            }
        }

        @Override
        public ClientHttpResponse execute() throws IOException {
            ClientHttpResponse response = null;
            try {
                response = real.execute();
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
    }

    static final class Hints implements RuntimeHintsRegistrar {
        @Override
        public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
            hints.reflection().registerTypeIfPresent(loader, INTERCEPTED, type -> type.withField(FACTORY));
        }
    }
}
