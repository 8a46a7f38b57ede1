package dev.circuitbreaker.spring.actuate;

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
interface CsrfOffer {
    String HEADER = "X-Dashboard-Csrf";

    /** Answers the request that this thread is serving. */
    void make();

    /** A servlet filter would not reach a separate management port, so the operation itself calls this. */
    final class OnServlet implements CsrfOffer {
        @Override
        public void make() {
            if (RequestContextHolder.getRequestAttributes() instanceof ServletRequestAttributes current
                    && current.getResponse() != null
                    && current.getRequest().getHeader(HEADER) != null
                    && current.getRequest().getAttribute("_csrf")
                            instanceof org.springframework.security.web.csrf.CsrfToken token) {
                current.getResponse().setHeader(HEADER, token.getHeaderName() + " " + token.getToken());
            }
        }
    }

    /** A WebFlux operation cannot reach its request, so this is a filter. With no order, it runs after security's. */
    final class OnWebFlux implements WebFilter {
        @Override
        public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
            Mono<org.springframework.security.web.server.csrf.CsrfToken> token =
                    exchange.getAttribute(org.springframework.security.web.server.csrf.CsrfToken.class.getName());
            if (token == null || exchange.getRequest().getHeaders().getFirst(HEADER) == null) {
                return chain.filter(exchange);
            }
            return token.doOnNext(it ->
                            exchange.getResponse().getHeaders().set(HEADER, it.getHeaderName() + " " + it.getToken()))
                    .then(chain.filter(exchange));
        }
    }
}
