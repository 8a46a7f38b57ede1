package dev.circuitbreaker.spring.http;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.engine.BlockingCall;
import dev.circuitbreaker.core.engine.Ending;
import dev.circuitbreaker.core.engine.Gate;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpMethod;
import org.springframework.http.client.ClientHttpResponse;

/** A request of {@code RestClient} or {@code RestTemplate}. */
abstract class BlockingExchange extends Exchange<ClientHttpResponse> {
    private final Gate gate;

    BlockingExchange(CircuitBreaker breaker, HttpMethod method, boolean retries) {
        super(breaker, method, retries);
        this.gate = Gate.of(breaker);
    }

    ClientHttpResponse run() {
        return BlockingCall.runTracked(gate, this);
    }

    @Override
    public Ending endingOf(@Nullable Object value) {
        try {
            return value instanceof ClientHttpResponse response
                    ? HostBreakers.endingOf(response.getStatusCode(), response.getHeaders())
                    : new Ending.Returned(value);
        } catch (IOException unreadable) {
            return new Ending.Threw(unreadable);
        }
    }
}
