package dev.circuitbreaker.spring.actuate;

import static java.util.Objects.requireNonNull;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.core.Command;
import dev.circuitbreaker.spring.setup.InstanceName;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.boot.actuate.autoconfigure.endpoint.PropertiesEndpointAccessResolver;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.EndpointAccessResolver;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.actuate.endpoint.web.annotation.WebEndpoint;
import org.springframework.context.ApplicationContext;
import org.springframework.lang.Nullable;

/**
 * Internal. The endpoint's operations. Its two subclasses give it an id. Only Spring's own {@code @Nullable} makes a
 * parameter optional on both Boot lines.
 */
public abstract class BreakersEndpoint implements DisposableBean {
    static final String ID = "circuitbreakers";
    static final String SECOND_ID = "circuitprotected";

    private static final int MAX_DETAILED = 10;

    private final String id;
    private final CircuitBreakerRegistry registry;
    private final InstanceName instanceName;
    private final @Nullable Fleet member;
    private final Rights rights;
    private final RecentCalls recentCalls;

    BreakersEndpoint(String id, ApplicationContext beans) {
        this.id = id;
        this.registry = beans.getBean(CircuitBreakerRegistry.class);
        this.instanceName = beans.getBean(InstanceName.class);
        this.member = beans.getBeanProvider(Fleet.class).getIfAvailable();
        EndpointAccessResolver access = beans.getBeanProvider(EndpointAccessResolver.class)
                .getIfAvailable(() -> new PropertiesEndpointAccessResolver(beans.getEnvironment()));
        this.rights = new Rights(id, beans.getEnvironment(), access);
        this.recentCalls = new RecentCalls(registry);
    }

    @Override
    public void destroy() {
        recentCalls.stop();
    }

    RecentCalls recentCalls() {
        return recentCalls;
    }

    /** Lists all breakers, sorted by name. The page also asks for their recent calls, and for some in detail, with slashes between their names. */
    @ReadOperation
    public Map<String, Object> all(SecurityContext caller, @Nullable Boolean recent, @Nullable String detailed) {
        List<String> inDetail = detailed == null
                ? List.of()
                : Stream.of(detailed.split("/", -1)).limit(MAX_DETAILED).toList();
        Map<String, BreakerView> views = new LinkedHashMap<>();
        Fleet.View fleet = fleet(null);
        for (CircuitBreaker breaker : registry.getAll()) {
            BreakerView.Recent calls = Boolean.TRUE.equals(recent) ? recentCalls.of(breaker.getName()) : null;
            views.put(
                    breaker.getName(),
                    inDetail.contains(breaker.getName())
                            ? BreakerView.of(
                                    breaker,
                                    member,
                                    fleet(breaker.getName()),
                                    calls,
                                    new BreakerView.Detail(instanceName, null, null))
                            : BreakerView.of(breaker, member, fleet, calls, null));
        }
        Map<String, Object> answer = new LinkedHashMap<>();
        answer.put("circuitBreakers", views);
        answer.put("instance", instanceName.get());
        answer.put("instanceId", instanceName.id());
        answer.put("now", BreakerView.time(Instant.now()));
        answer.put("mayForce", rights.mayForce(caller));
        answer.put("readOnly", !rights.isWritable());
        if (fleet.status() != null) {
            Map<String, Object> elsewhere = new TreeMap<>();
            fleet.counts().forEach((name, counts) -> {
                if (!views.containsKey(name)) {
                    elsewhere.put(name, Map.of("fleet", counts, "condition", BreakerCondition.elsewhere(name, fleet)));
                }
            });
            answer.put("fleet", fleet.status());
            answer.put("elsewhere", elsewhere);
        }
        return OperationResponseBody.of(answer);
    }

    /** Serves the dashboard to clients that ask for HTML. */
    @ReadOperation(produces = "text/html")
    public String page() {
        return Dashboard.page(id);
    }

    /** Shows one breaker in detail. */
    @ReadOperation
    public WebEndpointResponse<Object> one(@Selector String breakerToShow) {
        CsrfOffer.onServlet();
        return registry.find(breakerToShow)
                .map(breaker -> detail(breaker, fleet(breakerToShow), null, null))
                .orElseGet(this::unknown);
    }

    /**
     * Forces or holds one breaker. {@link GivenFields} supplies {@code givenFields}, and {@link UrlNames} guards the selector.
     */
    @WriteOperation
    public WebEndpointResponse<Object> force(
            @Selector String breakerToForce,
            @Nullable String state,
            @Nullable String duration,
            @Nullable String reason,
            @Nullable String scope,
            @Nullable String instance,
            @Nullable String[] givenFields,
            SecurityContext caller) {
        if (!rights.mayForce(caller)) {
            return error(403, "forcing a breaker needs a role that this caller lacks");
        }
        if (instance != null && !instance.equals(instanceName.get()) && !instance.equals(instanceName.id())) {
            return error(409, "this is not the instance that the command names");
        }
        // Behind a load balancer, a command for the fleet may come to an instance that has never used the name.
        if (registry.find(breakerToForce).isEmpty()
                && ("instance".equalsIgnoreCase(scope) || !fleet(null).counts().containsKey(breakerToForce))) {
            return unknown();
        }
        String ignored;
        Command command;
        boolean everywhere;
        try {
            ignored = Commands.checkFields(givenFields == null ? List.of() : List.of(givenFields));
            command = Commands.parse(state, duration, reason, caller.getPrincipal());
            everywhere = Commands.isForFleet(scope, member != null);
        } catch (IllegalArgumentException bad) {
            return error(WebEndpointResponse.STATUS_BAD_REQUEST, String.valueOf(bad.getMessage()));
        }
        return apply(registry.get(breakerToForce), command, everywhere, ignored);
    }

    private WebEndpointResponse<Object> apply(
            CircuitBreaker breaker, Command command, boolean everywhere, @Nullable String ignored) {
        if (member == null) {
            breaker.apply(command);
            return detail(breaker, Fleet.View.NONE, null, ignored);
        }
        if (!everywhere) {
            member.applyHere(breaker, command);
            return detail(breaker, fleet(breaker.getName()), "instance", ignored);
        }
        String unsent = member.send(breaker, command);
        Fleet.View fleet = unsent == null ? fleet(breaker.getName()) : Fleet.View.NONE;
        String missed = unsent != null ? unsent : unreached(requireNonNull(fleet.status()));
        return detail(
                breaker,
                fleet,
                unsent == null ? "fleet" : "instance",
                missed == null ? ignored : ignored == null ? missed : missed + " " + ignored);
    }

    private static @Nullable String unreached(Fleet.Status fleet) {
        if (!fleet.connected()) {
            return "Redis has stored it, but did not then say which instances it reaches.";
        }
        int unlisted = fleet.silentCount() - fleet.silent().size();
        return fleet.silent().isEmpty()
                ? null
                : "It has not reached the instances that are silent, which may go on as before until they have Redis again: "
                        + fleet.silent().stream().map(Fleet.Silent::instance).collect(Collectors.joining(", "))
                        + (unlisted > 0 ? " and " + unlisted + " more." : ".");
    }

    private WebEndpointResponse<Object> detail(
            CircuitBreaker breaker, Fleet.View fleet, @Nullable String scope, @Nullable String warning) {
        return new WebEndpointResponse<>(
                BreakerView.of(breaker, member, fleet, null, new BreakerView.Detail(instanceName, scope, warning)));
    }

    private Fleet.View fleet(@Nullable String name) {
        return member == null ? Fleet.View.NONE : member.view(name);
    }

    private WebEndpointResponse<Object> unknown() {
        return error(WebEndpointResponse.STATUS_NOT_FOUND, "no circuit breaker has this name");
    }

    private WebEndpointResponse<Object> error(int status, String message) {
        return new WebEndpointResponse<>(
                OperationResponseBody.of(
                        Map.of("error", message, "instance", instanceName.get(), "instanceId", instanceName.id())),
                status);
    }

    /** Forcing a breaker open is an off switch, so the application has to allow it. */
    @WebEndpoint(id = ID, defaultAccess = Access.READ_ONLY)
    static class Usual extends BreakersEndpoint {
        Usual(ApplicationContext beans) {
            super(ID, beans);
        }
    }

    @WebEndpoint(id = SECOND_ID, defaultAccess = Access.READ_ONLY)
    static class BesideResilience4j extends BreakersEndpoint {
        BesideResilience4j(ApplicationContext beans) {
            super(SECOND_ID, beans);
        }
    }
}
