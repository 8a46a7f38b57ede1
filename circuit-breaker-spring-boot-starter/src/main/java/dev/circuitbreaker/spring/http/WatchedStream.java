package dev.circuitbreaker.spring.http;

import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import org.springframework.http.StreamingHttpOutputMessage.Body;

/** The body of one blocking request as it is sent. It tells an error of its source from one of the connection. */
final class WatchedStream {
    private final Exchange<?> exchange;
    private volatile boolean connectionFailed;
    private volatile boolean sourceFailed;

    WatchedStream(Exchange<?> exchange) {
        this.exchange = exchange;
    }

    boolean sourceFailed() {
        return sourceFailed;
    }

    Body of(Body source, boolean repeatable) {
        return new Body() {
            @Override
            public void writeTo(OutputStream connection) throws IOException {
                exchange.connected();
                exchange.setBodySpent(!repeatable);
                try {
                    source.writeTo(new Watched(connection));
                } catch (IOException | RuntimeException thrown) {
                    sourceFailed = !connectionFailed && !Thread.currentThread().isInterrupted();
                    throw thrown;
                }
            }

            @Override
            public boolean repeatable() {
                return source.repeatable();
            }
        };
    }

    private interface Step {
        void run() throws IOException;
    }

    private final class Watched extends FilterOutputStream {
        Watched(OutputStream connection) {
            super(connection);
        }

        private void watch(Step step) throws IOException {
            try {
                step.run();
            } catch (IOException | RuntimeException thrown) {
                connectionFailed = true;
                throw thrown;
            }
        }

        @Override
        public void write(int one) throws IOException {
            watch(() -> out.write(one));
        }

        @Override
        public void write(byte[] bytes, int from, int length) throws IOException {
            watch(() -> out.write(bytes, from, length));
        }

        @Override
        public void flush() throws IOException {
            watch(out::flush);
        }

        @Override
        public void close() throws IOException {
            watch(out::close);
        }
    }
}
