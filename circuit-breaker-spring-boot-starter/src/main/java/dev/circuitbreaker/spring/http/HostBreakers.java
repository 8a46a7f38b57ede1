package dev.circuitbreaker.spring.http;

import static java.util.Objects.requireNonNullElse;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.engine.Ending;
import java.net.URI;
import java.util.Locale;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatusCode;
import org.springframework.web.client.HttpClientErrorException;
import org.springframework.web.client.HttpServerErrorException;
import org.springframework.web.util.UriComponents;
import org.springframework.web.util.UriComponentsBuilder;

/** Internal. Finds the breaker for a request, and says how its response counts. */
public final class HostBreakers {
    private static final String NAME = "http";

    private final CircuitBreakerRegistry registry;
    private final BiFunction<String, Integer, @Nullable String> listed;

    /** {@code listed} gives the breaker's name for a lower-case host and a port, where a service lists them. */
    public HostBreakers(CircuitBreakerRegistry registry, BiFunction<String, Integer, @Nullable String> listed) {
        this.registry = registry;
        this.listed = listed;
        registry.get(NAME);
    }

    CircuitBreaker of(URI uri) {
        String host = uri.getHost();
        int port = uri.getPort();
        if (host == null) {
            // URI sees no host in a name with an underscore, which container names often have.
            UriComponents parts =
                    UriComponentsBuilder.fromUriString(uri.toString()).build();
            host = requireNonNullElse(parts.getHost(), "localhost");
            port = parts.getPort();
        }
        host = host.toLowerCase(Locale.ROOT);
        port = port >= 0 ? port : "https".equalsIgnoreCase(uri.getScheme()) ? 443 : 80;
        String service = listed.apply(host, port);
        return service != null ? registry.get(service) : registry.get(NAME, host + ":" + port);
    }

    /** A failed response counts as the exception that {@code RestClient} makes of it. Its body is not touched. */
    static Ending endingOf(HttpStatusCode status, HttpHeaders headers) {
        if (Statuses.of(status, null) == Outcome.SUCCESS) {
            return Ending.Known.SUCCEEDED;
        }
        return new Ending.Threw(
                status.is4xxClientError()
                        ? HttpClientErrorException.create(status, "", headers, new byte[0], null)
                        : HttpServerErrorException.create(status, "", headers, new byte[0], null));
    }
}
