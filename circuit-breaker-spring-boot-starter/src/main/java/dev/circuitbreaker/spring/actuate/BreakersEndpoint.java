package dev.circuitbreaker.spring.actuate;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import java.util.LinkedHashMap;
import java.util.Map;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.actuate.endpoint.web.annotation.WebEndpoint;
import org.springframework.lang.Nullable;

/** Internal. The endpoint's operations. Its two subclasses give it an id. */
public abstract class BreakersEndpoint {
    static final String ID = "circuitbreakers";
    static final String SECOND_ID = "circuitprotected";

    private final CircuitBreakerRegistry registry;

    BreakersEndpoint(CircuitBreakerRegistry registry) {
        this.registry = registry;
    }

    /** Lists all breakers, sorted by name. */
    @ReadOperation
    public Map<String, Object> all() {
        Map<String, BreakerView> views = new LinkedHashMap<>();
        registry.getAll().forEach(breaker -> views.put(breaker.getName(), view(breaker, false)));
        return OperationResponseBody.of(Map.of("circuitBreakers", views));
    }

    /** Shows one breaker in detail. */
    @ReadOperation
    public WebEndpointResponse<Object> one(@Selector String name) {
        return registry.find(name).map(this::detail).orElseGet(BreakersEndpoint::unknown);
    }

    /** Forces one breaker. Only Spring's own {@code @Nullable} makes a parameter optional on both Boot lines. */
    @WriteOperation
    public WebEndpointResponse<Object> force(@Selector String name, @Nullable String state) {
        CircuitBreaker breaker = registry.find(name).orElse(null);
        if (breaker == null) {
            return unknown();
        }
        if ("open".equalsIgnoreCase(state)) {
            breaker.forceOpen();
        } else if ("closed".equalsIgnoreCase(state)) {
            breaker.forceClose();
        } else {
            return error(WebEndpointResponse.STATUS_BAD_REQUEST, "state must be 'open' or 'closed'");
        }
        return detail(breaker);
    }

    private BreakerView view(CircuitBreaker breaker, boolean detailed) {
        return BreakerView.of(breaker, registry.getKeys(breaker.getName()), detailed);
    }

    private WebEndpointResponse<Object> detail(CircuitBreaker breaker) {
        return new WebEndpointResponse<>(view(breaker, true));
    }

    private static WebEndpointResponse<Object> unknown() {
        return error(WebEndpointResponse.STATUS_NOT_FOUND, "no circuit breaker has this name");
    }

    private static WebEndpointResponse<Object> error(int status, String message) {
        return new WebEndpointResponse<>(OperationResponseBody.of(Map.of("error", message)), status);
    }

    /** Forcing a breaker open is an off switch, so the application has to allow it. */
    @WebEndpoint(id = ID, defaultAccess = Access.READ_ONLY)
    static class Usual extends BreakersEndpoint {
        Usual(CircuitBreakerRegistry registry) {
            super(registry);
        }
    }

    @WebEndpoint(id = SECOND_ID, defaultAccess = Access.READ_ONLY)
    static class BesideResilience4j extends BreakersEndpoint {
        BesideResilience4j(CircuitBreakerRegistry registry) {
            super(registry);
        }
    }
}
