package dev.circuitbreaker.spring.http;

import dev.circuitbreaker.core.CircuitBreaker;
import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import java.util.function.Supplier;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpRequest;
import org.springframework.http.client.ClientHttpRequestExecution;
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
        List<ClientHttpRequestInterceptor> interceptors = all.get();
        CircuitBreaker breaker = breakers.of(request.getURI(), HostBreakers.balances(interceptors));
        return new BlockingExchange(breaker, request.getMethod(), breakers.retries()) {

            @Override
            public ClientHttpResponse call() throws IOException {
                request.getAttributes().put(EXCHANGE, this);
                // Only a try that reached the host has used the interceptors up.
                boolean again = wasAsked();
                begin();
                ClientHttpRequestExecution rest =
                        again && RUNS_ONCE ? chain(interceptors.listIterator(1), execution) : execution;
                return rest.execute(isIdempotent() ? copy(request) : request, body);
            }
        }.run();
    }

    private static ClientHttpRequestExecution chain(
            Iterator<ClientHttpRequestInterceptor> rest, ClientHttpRequestExecution end) {
        return (request, body) ->
                rest.hasNext() ? rest.next().intercept(request, body, chain(rest, end)) : end.execute(request, body);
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
