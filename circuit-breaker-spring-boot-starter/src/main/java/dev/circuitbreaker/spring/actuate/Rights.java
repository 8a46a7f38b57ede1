package dev.circuitbreaker.spring.actuate;

import java.util.List;
import org.apache.commons.logging.LogFactory;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.EndpointAccessResolver;
import org.springframework.boot.actuate.endpoint.EndpointId;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.actuate.endpoint.Show;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.env.Environment;

/** Who may force a breaker. The endpoint asks this itself, so no path, port or id can get round it. */
final class Rights {
    private final boolean writable;
    private final List<String> roles;

    Rights(String id, Environment environment, EndpointAccessResolver access) {
        writable = access.accessFor(EndpointId.of(id), Access.READ_ONLY) == Access.UNRESTRICTED;
        // The usual id's roles also hold where adding Resilience4j has changed the id.
        List<String> own = rolesOf(id, environment);
        roles = own.isEmpty() ? rolesOf(BreakersEndpoint.ID, environment) : own;
        String key = "management.endpoint." + id;
        String who = roles.isEmpty()
                ? "whoever can reach it can force breakers open. To limit that, set " + key + ".roles"
                : "the roles " + roles + " can force breakers open";
        LogFactory.getLog(BreakersEndpoint.class)
                .info("Endpoint '" + id
                        + (writable
                                ? "' accepts POSTs, so " + who
                                : "' is read-only. To force breakers with a POST, secure it and set " + key
                                        + ".access=unrestricted"));
    }

    private static List<String> rolesOf(String id, Environment environment) {
        return Binder.get(environment)
                .bind("management.endpoint." + id + ".roles", Bindable.listOf(String.class))
                .orElseGet(List::of);
    }

    boolean isWritable() {
        return writable;
    }

    boolean mayForce(SecurityContext caller) {
        return writable && (roles.isEmpty() || Show.WHEN_AUTHORIZED.isShown(caller, roles));
    }
}
