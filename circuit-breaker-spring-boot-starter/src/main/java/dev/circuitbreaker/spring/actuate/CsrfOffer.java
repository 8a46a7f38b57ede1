package dev.circuitbreaker.spring.actuate;

import org.springframework.security.web.server.csrf.CsrfToken;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Mono;

/**
 * Gives the dashboard Spring Security's CSRF token. A GET of the endpoint that has this header gets it back, holding the
 * name and the value to send with a POST. Other sites can neither set nor read it.
 */
final class CsrfOffer {
    private static final String HEADER = "X-Dashboard-Csrf";
    private static final String SERVLET_TOKEN = "org.springframework.security.web.csrf.CsrfToken";

    private CsrfOffer() {}

    /** Answers this thread's request. A servlet filter would not reach a separate management port, so the operation calls this. */
    static void onServlet() {
        RequestAttributes request = RequestContextHolder.getRequestAttributes();
        Object found = request == null ? null : request.getAttribute(SERVLET_TOKEN, RequestAttributes.SCOPE_REQUEST);
        // The token comes first, since without one the classes after it may be absent.
        if (found != null
                && found instanceof org.springframework.security.web.csrf.CsrfToken token
                && request instanceof ServletRequestAttributes servlet
                && servlet.getResponse() != null
                && servlet.getRequest().getHeader(HEADER) != null) {
            servlet.getResponse().setHeader(HEADER, token.getHeaderName() + " " + token.getToken());
        }
    }

    /** A WebFlux operation cannot reach its request, so this is a filter. With no order, it runs after security's. */
    static final class OnWebFlux implements WebFilter {
        @Override
        public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
            Mono<CsrfToken> token = exchange.getAttribute(CsrfToken.class.getName());
            if (token == null || exchange.getRequest().getHeaders().getFirst(HEADER) == null) {
                return chain.filter(exchange);
            }
            return token.doOnNext(it ->
                            exchange.getResponse().getHeaders().set(HEADER, it.getHeaderName() + " " + it.getToken()))
                    .then(chain.filter(exchange));
        }
    }
}
