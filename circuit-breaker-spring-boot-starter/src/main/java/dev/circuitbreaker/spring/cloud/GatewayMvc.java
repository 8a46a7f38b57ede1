package dev.circuitbreaker.spring.cloud;

import dev.circuitbreaker.core.CallTimeoutException;
import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.spring.http.Statuses;
import java.util.function.Function;
import java.util.function.Supplier;
import org.springframework.http.HttpStatus;
import org.springframework.util.ClassUtils;
import org.springframework.web.server.ResponseStatusException;

/** Gateway's MVC server has a static filter that cannot be replaced, so its calls are known by the class that made their fallback. */
final class GatewayMvc {
    static final String FILTERS = "org.springframework.cloud.gateway.server.mvc.filter.CircuitBreakerFilterFunctions";
    private static final String THEIR_REFUSAL = "io.github.resilience4j.circuitbreaker.CallNotPermittedException";

    private GatewayMvc() {}

    static <T> T route(Supplier<T> call) {
        try {
            return call.get();
        } catch (RuntimeException thrown) {
            throw WatchedUploads.brokeOff() ? new CallerLeft(thrown) : thrown;
        }
    }

    /** A route with no fallback of its own makes a 500 of everything. */
    static <T> T answer(Function<Throwable, T> fallback, Throwable thrown) {
        try {
            return fallback.apply(thrown);
        } catch (ResponseStatusException gateways) {
            throw statusOf(thrown, gateways);
        } catch (NoClassDefFoundError missing) {
            // On its way to that 500, Gateway 5 tests for Resilience4j's refusal, whether or not the library is there.
            if (ClassUtils.isPresent(THEIR_REFUSAL, fallback.getClass().getClassLoader())) {
                throw missing;
            }
            throw statusOf(
                    thrown, new ResponseStatusException(HttpStatus.INTERNAL_SERVER_ERROR, thrown.getMessage(), thrown));
        }
    }

    private static ResponseStatusException statusOf(Throwable thrown, ResponseStatusException otherwise) {
        if (thrown instanceof CircuitBreakerException refusal) {
            return Statuses.unavailable(refusal);
        }
        return thrown instanceof CallTimeoutException ? Statuses.timedOut() : otherwise;
    }
}
