package dev.circuitbreaker.spring.actuate;

import dev.circuitbreaker.core.engine.CallerThread;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpSession;
import java.io.IOException;
import org.springframework.core.Ordered;
import org.springframework.security.web.savedrequest.SavedRequest;
import org.springframework.web.filter.RequestContextFilter;

/** The servlet side of {@link OperatorAccess}. It also tells {@link UrlNames} which breaker the URL names. */
final class ServletOperators implements Filter, Ordered {
    private static final String SAVED_REQUEST = "SPRING_SECURITY_SAVED_REQUEST";
    private static final String AUTHENTICATION = "org.springframework.security.authentication.ProviderManager";

    private final EndpointPath endpoint;
    /** Jersey on a management port has none of its own. */
    private final Filter requestContext = new RequestContextFilter();

    ServletOperators(EndpointPath endpoint) {
        this.endpoint = endpoint;
    }

    /** Ahead of sessions and security, and behind the filter that sets the encoding. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE + 1;
    }

    @Override
    public void doFilter(ServletRequest given, ServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        HttpServletRequest request = (HttpServletRequest) given;
        String name = endpoint.nameIn(request.getPathInfo() != null ? request.getPathInfo() : request.getServletPath());
        if (name == null) {
            try (var scope = CallerThread.exempt(() -> isSigningIn(request))) {
                chain.doFilter(request, response);
            }
            return;
        }
        request.setAttribute(UrlNames.NAME, name);
        try (var scope = CallerThread.exempt(() -> true)) {
            requestContext.doFilter(request, response, chain);
        }
    }

    /** Returns whether Spring Security is checking the credentials of somebody whom the page has sent to sign in. */
    private boolean isSigningIn(HttpServletRequest request) {
        try {
            HttpSession session = request.getSession(false);
            Object saved = session == null ? null : session.getAttribute(SAVED_REQUEST);
            // The null check comes first, since without a saved request its class may be absent.
            return saved != null
                    && saved instanceof SavedRequest original
                    && endpoint.isList(original.getRedirectUrl())
                    && StackWalker.getInstance()
                            .walk(frames -> frames.anyMatch(
                                    frame -> frame.getClassName().equals(AUTHENTICATION)));
        } catch (IllegalStateException invalidated) {
            return false;
        }
    }
}
