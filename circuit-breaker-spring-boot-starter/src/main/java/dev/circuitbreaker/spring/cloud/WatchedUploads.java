package dev.circuitbreaker.spring.cloud;

import dev.circuitbreaker.core.CircuitBreaker;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ReadListener;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletInputStream;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.context.request.RequestContextHolder;

/** Notes that a servlet request's body could not be read. Gateway's client reports that like a backend's I/O error. */
final class WatchedUploads implements Filter {
    private static final String BROKE = WatchedUploads.class.getName();

    /** Returns whether the upload of this thread's request has failed. */
    static boolean brokeOff() {
        RequestAttributes request = RequestContextHolder.getRequestAttributes();
        return request != null
                && request.getAttribute(BROKE, RequestAttributes.SCOPE_REQUEST) instanceof AtomicBoolean broke
                && broke.get();
    }

    @Override
    public void doFilter(ServletRequest request, ServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        // The client may read the body on a thread of its own.
        AtomicBoolean broke = new AtomicBoolean();
        request.setAttribute(BROKE, broke);
        chain.doFilter(
                new HttpServletRequestWrapper((HttpServletRequest) request) {
                    @Override
                    public ServletInputStream getInputStream() throws IOException {
                        return new Watched(super.getInputStream(), broke);
                    }
                },
                response);
    }

    private static final class Watched extends ServletInputStream {
        private final ServletInputStream body;
        private final AtomicBoolean broke;

        Watched(ServletInputStream body, AtomicBoolean broke) {
            this.body = body;
            this.broke = broke;
        }

        private int watch(CircuitBreaker.Call<Integer, IOException> read) throws IOException {
            try {
                return read.call();
            } catch (IOException thrown) {
                broke.set(true);
                throw thrown;
            }
        }

        @Override
        public int read() throws IOException {
            return watch(body::read);
        }

        @Override
        public int read(byte[] into, int offset, int length) throws IOException {
            return watch(() -> body.read(into, offset, length));
        }

        @Override
        public int available() throws IOException {
            return body.available();
        }

        @Override
        public void close() throws IOException {
            body.close();
        }

        @Override
        public boolean isFinished() {
            return body.isFinished();
        }

        @Override
        public boolean isReady() {
            return body.isReady();
        }

        @Override
        public void setReadListener(ReadListener listener) {
            body.setReadListener(listener);
        }
    }
}
