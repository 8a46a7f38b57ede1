package dev.circuitbreaker.spring.actuate;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.core.CircuitBreakerSnapshot;
import dev.circuitbreaker.core.Command;
import dev.circuitbreaker.spring.actuate.BreakerView.Reach;
import java.security.Principal;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.commons.logging.LogFactory;
import org.springframework.boot.actuate.autoconfigure.endpoint.PropertiesEndpointAccessResolver;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.EndpointId;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.actuate.endpoint.web.annotation.WebEndpoint;
import org.springframework.core.env.Environment;
import org.springframework.lang.Nullable;

/** Internal. The endpoint's operations. Its two subclasses give it an id. */
public abstract class BreakersEndpoint {
    static final String ID = "circuitbreakers";
    static final String SECOND_ID = "circuitprotected";

    private final Parts parts;
    private final String id;
    private final boolean writable;

    /** What the endpoint works with, under either id. */
    record Parts(
            CircuitBreakerRegistry registry,
            Environment environment,
            CsrfOffer csrf,
            @Nullable Fleet fleet) {}

    BreakersEndpoint(String id, Parts parts) {
        this.parts = parts;
        this.id = id;
        this.writable =
                new PropertiesEndpointAccessResolver(parts.environment).accessFor(EndpointId.of(id), Access.READ_ONLY)
                        == Access.UNRESTRICTED;
        LogFactory.getLog(BreakersEndpoint.class)
                .info("Endpoint '" + id
                        + (writable
                                ? "' accepts POSTs, so whoever can reach it can force breakers open"
                                : "' is read-only. To force breakers with a POST, secure it and set management.endpoint."
                                        + id + ".access=unrestricted"));
    }

    /** Lists all breakers, sorted by name. */
    @ReadOperation
    public Map<String, Object> all() {
        Map<String, BreakerView> views = new LinkedHashMap<>();
        Fleet.View fleet = fleet(null);
        for (CircuitBreaker breaker : parts.registry.getAll()) {
            views.put(breaker.getName(), BreakerView.of(breaker, keys(breaker), false, fleet, Reach.NONE));
        }
        Fleet.Status status = fleet.status();
        return OperationResponseBody.of(
                status == null ? Map.of("circuitBreakers", views) : Map.of("circuitBreakers", views, "fleet", status));
    }

    /** Serves the dashboard to clients that ask for HTML. */
    @ReadOperation(produces = "text/html")
    public String page() {
        return Dashboard.page(id, writable);
    }

    /** Shows one breaker in detail. */
    @ReadOperation
    public WebEndpointResponse<Object> one(@Selector String name) {
        parts.csrf.make();
        return parts.registry
                .find(name)
                .map(breaker -> detail(breaker, Reach.NONE))
                .orElseGet(BreakersEndpoint::unknown);
    }

    /** Forces or holds one breaker. Only Spring's own {@code @Nullable} makes a parameter optional on both Boot lines. */
    @WriteOperation
    public WebEndpointResponse<Object> force(
            @Selector String name,
            @Nullable String state,
            @Nullable String duration,
            @Nullable String reason,
            @Nullable String scope,
            @Nullable Principal principal) {
        CircuitBreaker breaker = parts.registry.find(name).orElse(null);
        if (breaker == null) {
            return unknown();
        }
        Command command;
        boolean everywhere;
        try {
            command = Commands.parse(state, duration, reason, principal);
            everywhere = Commands.isForFleet(scope, parts.fleet != null);
        } catch (IllegalArgumentException bad) {
            return error(WebEndpointResponse.STATUS_BAD_REQUEST, String.valueOf(bad.getMessage()));
        }
        return detail(breaker, apply(breaker, command, everywhere));
    }

    private Reach apply(CircuitBreaker breaker, Command command, boolean everywhere) {
        Fleet fleet = parts.fleet;
        if (fleet == null) {
            breaker.apply(command);
            return Reach.NONE;
        }
        if (!everywhere) {
            fleet.applyHere(breaker, command);
            return new Reach("instance", null);
        }
        String warning = fleet.send(breaker, command);
        return new Reach(warning == null ? "fleet" : "instance", warning);
    }

    private WebEndpointResponse<Object> detail(CircuitBreaker breaker, Reach reach) {
        Fleet.View fleet = reach.warning() == null ? fleet(breaker.getName()) : Fleet.View.NONE;
        return new WebEndpointResponse<>(BreakerView.of(breaker, keys(breaker), true, fleet, reach));
    }

    private Fleet.View fleet(@Nullable String name) {
        return parts.fleet == null ? Fleet.View.NONE : parts.fleet.view(name);
    }

    private Map<String, CircuitBreakerSnapshot> keys(CircuitBreaker breaker) {
        return parts.registry.getKeySnapshots(breaker.getName());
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
        Usual(Parts parts) {
            super(ID, parts);
        }
    }

    @WebEndpoint(id = SECOND_ID, defaultAccess = Access.READ_ONLY)
    static class BesideResilience4j extends BreakersEndpoint {
        BesideResilience4j(Parts parts) {
            super(SECOND_ID, parts);
        }
    }
}
