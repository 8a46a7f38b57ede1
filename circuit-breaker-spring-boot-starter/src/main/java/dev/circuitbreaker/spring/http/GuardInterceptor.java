package dev.circuitbreaker.spring.http;

import static java.util.Objects.requireNonNull;

import dev.circuitbreaker.core.CircuitBreaker;
import java.io.IOException;
import java.util.List;
import java.util.function.Supplier;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpRequest;
import org.springframework.http.client.ClientHttpRequest;
import org.springframework.http.client.ClientHttpRequestExecution;
import org.springframework.http.client.ClientHttpRequestFactory;
import org.springframework.http.client.ClientHttpRequestInterceptor;
import org.springframework.http.client.ClientHttpResponse;
import org.springframework.http.client.InterceptingClientHttpRequestFactory;
import org.springframework.http.client.support.HttpRequestWrapper;

/**
 * Protects a blocking client that has interceptors, from outside them, so that a retry gets a new token or another replica. Any
 * interceptor makes a client hold the body in memory, so this one is never added alone.
 *
 * @param all the client's live list, in which this is the first
 */
record GuardInterceptor(HostBreakers breakers, Supplier<List<ClientHttpRequestInterceptor>> all)
        implements ClientHttpRequestInterceptor {
    static final String EXCHANGE = GuardInterceptor.class.getName();

    /** Spring 6 runs a request's interceptors only once, however often it is executed. Spring 7 added a constructor. */
    private static final boolean RUNS_ONCE = InterceptingClientHttpRequestFactory.class.getConstructors().length == 1;

    @Override
    public ClientHttpResponse intercept(HttpRequest request, byte[] body, ClientHttpRequestExecution execution) {
        CircuitBreaker breaker = breakers.of(request.getURI(), HostBreakers.balances(all.get()));
        boolean retries = breakers.retries()
                && (!RUNS_ONCE || request.getClass().getName().equals(Fields.INTERCEPTED));
        return new BlockingExchange(breaker, request.getMethod(), retries) {
            private boolean first = true;

            @Override
            public ClientHttpResponse call() throws IOException {
                request.getAttributes().put(EXCHANGE, this);
                begin();
                boolean usedUp = RUNS_ONCE && !first;
                first = false;
                return usedUp ? sendAnew(request, body) : execution.execute(retries ? copy(request) : request, body);
            }
        }.run();
    }

    /** Takes the interceptors from the request itself, since this one may have been copied into another client. */
    @SuppressWarnings("unchecked") // That is the field's type.
    private ClientHttpResponse sendAnew(HttpRequest request, byte[] body) throws IOException {
        var interceptors = (List<ClientHttpRequestInterceptor>) requireNonNull(Fields.read(request, "interceptors"));
        var factory = (ClientHttpRequestFactory) requireNonNull(Fields.read(request, "requestFactory"));
        ClientHttpRequest fresh = new InterceptingClientHttpRequestFactory(
                        factory, interceptors.subList(interceptors.indexOf(this) + 1, interceptors.size()))
                .createRequest(request.getURI(), request.getMethod());
        request.getHeaders().forEach(fresh.getHeaders()::addAll);
        fresh.getAttributes().putAll(request.getAttributes());
        fresh.getBody().write(body);
        return fresh.execute();
    }

    /** What interceptors add to one try's headers must not be added to again. */
    private static HttpRequest copy(HttpRequest request) {
        HttpHeaders headers = new HttpHeaders();
        request.getHeaders().forEach(headers::addAll);
        return new HttpRequestWrapper(request) {
            @Override
            public HttpHeaders getHeaders() {
                return headers;
            }
        };
    }
}
