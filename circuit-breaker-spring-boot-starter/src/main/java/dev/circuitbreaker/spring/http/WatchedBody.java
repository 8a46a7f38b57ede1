package dev.circuitbreaker.spring.http;

import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.reactivestreams.Publisher;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.http.client.reactive.ClientHttpRequest;
import org.springframework.http.client.reactive.ClientHttpRequestDecorator;
import org.springframework.web.reactive.function.BodyInserter;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;

/** The body of one {@code WebClient} request. It tells an error of its source or encoder from one of the connection. */
final class WatchedBody implements BodyInserter<Object, ClientHttpRequest> {
    private final BodyInserter<?, ? super ClientHttpRequest> body;
    private final Exchange<?> exchange;

    /** An error spreads from one side to the other, so the first to fail is to blame. */
    private final AtomicReference<Side> firstToFail = new AtomicReference<>(Side.NEITHER);

    private enum Side {
        NEITHER,
        BODY,
        CONNECTION
    }

    WatchedBody(BodyInserter<?, ? super ClientHttpRequest> body, Exchange<?> exchange) {
        this.exchange = exchange;
        this.body = body;
    }

    boolean failed() {
        return firstToFail.get() == Side.BODY;
    }

    @Override
    public Mono<Void> insert(ClientHttpRequest connection, Context context) {
        exchange.connected();
        return Mono.defer(() -> body.insert(new Watched(connection), context)).doOnError(blame(Side.BODY));
    }

    private Consumer<Throwable> blame(Side side) {
        return thrown -> firstToFail.compareAndSet(Side.NEITHER, side);
    }

    /** A {@code Mono} stays one, since connectors send it in one piece. */
    private <T> Publisher<T> watch(Publisher<T> source) {
        return source instanceof Mono<T> one
                ? one.doOnError(blame(Side.BODY))
                : Flux.from(source).doOnError(blame(Side.BODY));
    }

    private final class Watched extends ClientHttpRequestDecorator {
        Watched(ClientHttpRequest connection) {
            super(connection);
        }

        @Override
        public Mono<Void> writeWith(Publisher<? extends DataBuffer> source) {
            return super.writeWith(watch(source)).doOnError(blame(Side.CONNECTION));
        }

        @Override
        public Mono<Void> writeAndFlushWith(Publisher<? extends Publisher<? extends DataBuffer>> source) {
            return super.writeAndFlushWith(watch(Flux.from(source).map(part -> watch(part))))
                    .doOnError(blame(Side.CONNECTION));
        }

        @Override
        public Mono<Void> setComplete() {
            return super.setComplete().doOnError(blame(Side.CONNECTION));
        }
    }
}
