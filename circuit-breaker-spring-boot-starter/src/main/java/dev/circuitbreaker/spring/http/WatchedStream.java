package dev.circuitbreaker.spring.http;

import java.io.ByteArrayOutputStream;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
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

    /** With {@code keep}, a small body is copied for a retry, since its source might give other bytes or none a second time. */
    Body of(Body source, boolean repeatable, @Nullable Consumer<byte[]> keep) {
        return new Body() {
            @Override
            public void writeTo(OutputStream connection) throws IOException {
                exchange.connected();
                exchange.setBodySpent(keep != null);
                Watched watched = new Watched(connection, keep != null);
                try {
                    source.writeTo(watched);
                } catch (IOException | RuntimeException thrown) {
                    sourceFailed = !connectionFailed && !Thread.currentThread().isInterrupted();
                    throw thrown;
                }
                if (keep != null && watched.copy != null) {
                    keep.accept(watched.copy.toByteArray());
                    exchange.setBodySpent(false);
                }
            }

            @Override
            public boolean repeatable() {
                return repeatable;
            }
        };
    }

    private interface Step {
        void run() throws IOException;
    }

    private final class Watched extends FilterOutputStream {
        @Nullable
        ByteArrayOutputStream copy;

        Watched(OutputStream connection, boolean copies) {
            super(connection);
            copy = copies ? new ByteArrayOutputStream() : null;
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
            write(new byte[] {(byte) one}, 0, 1);
        }

        @Override
        public void write(byte[] bytes, int from, int length) throws IOException {
            if (copy != null && length <= Exchange.MOST_KEPT - copy.size()) {
                copy.write(bytes, from, length);
            } else {
                copy = null;
            }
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
