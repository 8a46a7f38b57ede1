package dev.circuitbreaker.spring.http;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;
import org.springframework.http.client.reactive.ClientHttpRequest;
import org.springframework.http.client.reactive.ClientHttpRequestDecorator;
import org.springframework.web.reactive.function.BodyInserter;
import reactor.core.publisher.Mono;

/**
 * The body of a {@code WebClient} request that may be retried. Its source might give other bytes or none a second time, so a retry
 * sends a copy. Only a small body that comes in one piece is copied, and any other ends the tries.
 */
final class KeptBody implements BodyInserter<Object, ClientHttpRequest> {

    private final BodyInserter<?, ? super ClientHttpRequest> source;
    private final Exchange<?> exchange;
    private volatile @Nullable MediaType type;
    private volatile byte @Nullable [] copy;

    KeptBody(BodyInserter<?, ? super ClientHttpRequest> source, Exchange<?> exchange) {
        this.source = source;
        this.exchange = exchange;
    }

    @Override
    public Mono<Void> insert(ClientHttpRequest request, Context context) {
        byte[] bytes = copy;
        if (bytes != null) {
            request.getHeaders().setContentType(type);
            request.getHeaders().setContentLength(bytes.length);
            return request.writeWith(
                    Mono.fromSupplier(() -> request.bufferFactory().wrap(bytes)));
        }
        exchange.setBodySpent(true);
        return source.insert(
                new ClientHttpRequestDecorator(request) {
                    @Override
                    public Mono<Void> writeWith(Publisher<? extends DataBuffer> body) {
                        return super.writeWith(
                                body instanceof Mono<? extends DataBuffer> one
                                        ? one.doOnNext(buffer -> keep(buffer, getHeaders()))
                                        : body);
                    }
                },
                context);
    }

    private void keep(DataBuffer buffer, HttpHeaders headers) {
        if (buffer.readableByteCount() <= Exchange.MOST_KEPT) {
            ByteBuffer bytes = ByteBuffer.allocate(buffer.readableByteCount());
            buffer.toByteBuffer(bytes);
            type = headers.getContentType();
            copy = bytes.array();
            exchange.setBodySpent(false);
        }
    }
}
