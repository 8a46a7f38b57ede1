package dev.circuitbreaker.spring.actuate;

import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** Counts an application's POSTs, and keeps them waiting while it is shut. */
final class PostGate implements Filter {
    final AtomicInteger arrived = new AtomicInteger();
    private volatile CompletableFuture<Boolean> opened = CompletableFuture.completedFuture(true);

    void shut() {
        arrived.set(0);
        opened = new CompletableFuture<Boolean>().completeOnTimeout(true, 1, TimeUnit.MINUTES);
    }

    void open() {
        opened.complete(true);
    }

    @Override
    public void doFilter(ServletRequest request, ServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        if (((HttpServletRequest) request).getMethod().equals("POST")) {
            arrived.incrementAndGet();
            opened.join();
        }
        chain.doFilter(request, response);
    }
}
