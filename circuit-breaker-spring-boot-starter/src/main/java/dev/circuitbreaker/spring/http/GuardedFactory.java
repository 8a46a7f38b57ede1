package dev.circuitbreaker.spring.http;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.engine.Body;
import dev.circuitbreaker.core.engine.Ending;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URI;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMethod;
import org.springframework.http.StreamingHttpOutputMessage;
import org.springframework.http.client.AbstractClientHttpRequest;
import org.springframework.http.client.AbstractClientHttpRequestFactoryWrapper;
import org.springframework.http.client.ClientHttpRequest;
import org.springframework.http.client.ClientHttpRequestFactory;
import org.springframework.http.client.ClientHttpResponse;

/**
 * Stands before a blocking client's own request factory, where it sees each real request and lets its body stream. It protects the
 * request, unless a {@link GuardInterceptor} further out is doing that.
 */
final class GuardedFactory extends AbstractClientHttpRequestFactoryWrapper {
    /** The attribute with the address that the application asked for, before any interceptor changed it. */
    static final String ASKED_FOR = GuardedFactory.class.getName();

    private final HostBreakers breakers;

    private GuardedFactory(ClientHttpRequestFactory real, HostBreakers breakers) {
        super(real);
        this.breakers = breakers;
    }

    static ClientHttpRequestFactory around(ClientHttpRequestFactory real, HostBreakers breakers) {
        return isIn(real) ? real : new GuardedFactory(real, breakers);
    }

    static boolean isIn(ClientHttpRequestFactory factory) {
        return factory instanceof GuardedFactory
                || (factory instanceof AbstractClientHttpRequestFactoryWrapper wrapper && isIn(wrapper.getDelegate()));
    }

    @Override
    protected ClientHttpRequest createRequest(URI uri, HttpMethod method, ClientHttpRequestFactory real) {
        return new Request(uri, method);
    }

    /** It keeps what the client gives it, and makes a real request of that for each try. */
    final class Request extends AbstractClientHttpRequest implements StreamingHttpOutputMessage {
        private final URI uri;
        private final HttpMethod method;
        private @Nullable Body body;
        private volatile byte @Nullable [] copy;
        private @Nullable ByteArrayOutputStream written;

        private Request(URI uri, HttpMethod method) {
            this.uri = uri;
            this.method = method;
        }

        @Override
        public URI getURI() {
            return uri;
        }

        @Override
        public HttpMethod getMethod() {
            return method;
        }

        @Override
        public void setBody(Body given) {
            body = given;
        }

        @Override
        protected OutputStream getBodyInternal(HttpHeaders headers) {
            written = written == null ? new ByteArrayOutputStream() : written;
            return written;
        }

        @Override
        protected ClientHttpResponse executeInternal(HttpHeaders headers) throws IOException {
            if (getAttributes().get(GuardInterceptor.EXCHANGE) instanceof BlockingExchange outer) {
                return send(headers, outer, false);
            }
            CircuitBreaker breaker =
                    breakers.of(getAttributes().get(ASKED_FOR) instanceof URI first ? first : uri, false);
            return new BlockingExchange(breaker, method, breakers.retries()) {
                @Override
                public ClientHttpResponse call() throws IOException {
                    begin();
                    return send(headers, this, isIdempotent() && hasIdempotentMethod && body != null);
                }
            }.run();
        }

        /** Behind interceptors the body is in memory already, so it needs no copy. */
        private ClientHttpResponse send(HttpHeaders headers, BlockingExchange exchange, boolean copies)
                throws IOException {
            exchange.asked(uri);
            ClientHttpResponse response = null;
            WatchedStream watched = new WatchedStream(exchange);
            try {
                ClientHttpRequest real = getDelegate().createRequest(uri, method);
                headers.forEach(real.getHeaders()::addAll);
                real.getAttributes().putAll(getAttributes());
                giveBody(real, watched, exchange, copies ? bytes -> copy = bytes : null);
                response = real.execute();
                // Some clients wait for the response only when they are asked for its status.
                exchange.ended(HostBreakers.endingOf(response.getStatusCode(), response.getHeaders()));
                return response;
            } catch (Throwable thrown) {
                exchange.ended(watched.sourceFailed() ? Ending.Known.UNRELATED : new Ending.Threw(thrown));
                if (response != null) {
                    response.close();
                }
                throw thrown;
            }
        }

        private void giveBody(
                ClientHttpRequest real,
                WatchedStream watched,
                BlockingExchange exchange,
                @Nullable Consumer<byte[]> keep)
                throws IOException {
            Body given = body;
            boolean repeatable = given == null || given.repeatable();
            byte[] kept = copy;
            given = kept != null ? out -> out.write(kept) : given == null && written != null ? written::writeTo : given;
            boolean watchesConnection = exchange.watchesConnection();
            // The JDK's client never asks for an empty body, so there is no telling whether it has connected.
            boolean isEmpty = given == null || real.getHeaders().getContentLength() == 0;
            if (watchesConnection && isEmpty && real.getClass().getSimpleName().startsWith("Jdk")) {
                exchange.connected();
            } else if (watchesConnection && given == null) {
                real.getHeaders().setContentLength(0);
                given = stream -> {};
            }
            if (given != null && real instanceof StreamingHttpOutputMessage streaming) {
                streaming.setBody(watched.of(given, repeatable, keep));
            } else if (given != null) {
                watched.of(given, repeatable, keep).writeTo(real.getBody());
            }
        }
    }
}
