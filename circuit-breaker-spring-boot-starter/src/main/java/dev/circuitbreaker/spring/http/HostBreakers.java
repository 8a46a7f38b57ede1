package dev.circuitbreaker.spring.http;

import static java.util.Objects.requireNonNullElse;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.engine.Ending;
import java.net.URI;
import java.util.List;
import java.util.Locale;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatusCode;
import org.springframework.web.client.HttpClientErrorException;
import org.springframework.web.client.HttpServerErrorException;
import org.springframework.web.util.UriComponents;
import org.springframework.web.util.UriComponentsBuilder;

/** Internal. Finds the breaker for a request, and says how its response counts. */
public final class HostBreakers {
    public static final String NAME = "http";

    /** A replica's address, and its service's name. */
    public record Chosen(String address, String service) {}

    /**
     * Where the load balancer is sending this thread's request. A client that is only given that address, as in Gateway's MVC server,
     * must not open a second breaker for it, which would keep the replica out after it has recovered.
     */
    public static final ThreadLocal<@Nullable Chosen> CHOSEN = new ThreadLocal<>();

    private final CircuitBreakerRegistry registry;
    private final Names names;
    private final BooleanSupplier retries;

    /** The settings that name a request's breaker. */
    public interface Names {
        /** Takes a host in lower case, and returns null if it has no service of its own. */
        @Nullable
        String of(String host, int port, boolean balanced);
    }

    public HostBreakers(CircuitBreakerRegistry registry, Names names, BooleanSupplier retries) {
        this.registry = registry;
        this.names = names;
        this.retries = retries;
        registry.get(NAME);
    }

    boolean retries() {
        return retries.getAsBoolean();
    }

    /** Returns whether one of a client's interceptors or filters is Spring Cloud's load balancer. */
    static boolean balances(List<?> steps) {
        for (Object step : steps) {
            if (isBalancer(step)) {
                return true;
            }
        }
        return false;
    }

    static boolean isBalancer(Object step) {
        return step.getClass().getName().startsWith("org.springframework.cloud.client.loadbalancer.");
    }

    CircuitBreaker of(URI uri, boolean balanced) {
        String host = uri.getHost();
        int port = uri.getPort();
        if (host == null) {
            // URI sees no host in a name with an underscore, which container names often have.
            UriComponents parts =
                    UriComponentsBuilder.fromUriString(uri.toString()).build();
            host = requireNonNullElse(parts.getHost(), "localhost");
            port = parts.getPort();
        }
        port = port >= 0 ? port : "https".equalsIgnoreCase(uri.getScheme()) ? 443 : 80;
        Chosen chosen = CHOSEN.get();
        return chosen != null && chosen.address.equalsIgnoreCase(host + ":" + port)
                ? of(chosen.service.toLowerCase(Locale.ROOT), 80, true)
                : of(host.toLowerCase(Locale.ROOT), port, balanced);
    }

    private CircuitBreaker of(String host, int port, boolean balanced) {
        String service = names.of(host, port, balanced);
        return service != null ? registry.get(service) : registry.get(NAME, host + ":" + port);
    }

    /** A failed response counts as the exception that {@code RestClient} makes of it. Its body is not touched. */
    public static Ending endingOf(HttpStatusCode status, HttpHeaders headers) {
        if (StatusRule.of(status.value(), () -> null) == Outcome.SUCCESS) {
            return Ending.Known.SUCCEEDED;
        }
        return new Ending.Threw(
                status.is4xxClientError()
                        ? HttpClientErrorException.create(status, "", headers, new byte[0], null)
                        : HttpServerErrorException.create(status, "", headers, new byte[0], null));
    }

    /** The same for any client's response. What is no response has succeeded. */
    public static Ending endingOf(@Nullable Object response) {
        Answer answer = Answer.ofResult(response);
        return answer == null
                ? Ending.Known.SUCCEEDED
                : endingOf(HttpStatusCode.valueOf(answer.status()), HttpHeaders.EMPTY);
    }
}
