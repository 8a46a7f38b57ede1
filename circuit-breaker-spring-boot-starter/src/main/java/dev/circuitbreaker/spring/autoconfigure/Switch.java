package dev.circuitbreaker.spring.autoconfigure;

import static java.util.Objects.requireNonNullElse;

import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.core.type.AnnotatedTypeMetadata;

/** A condition on a boolean key. It binds the key, so that {@code on} and {@code yes} mean what they say. */
abstract class Switch implements Condition {
    private final String key;
    private final boolean byDefault;

    Switch(String key, boolean byDefault) {
        this.key = CircuitBreakerProperties.PREFIX + "." + key;
        this.byDefault = byDefault;
    }

    @Override
    public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
        return requireNonNullElse(new StrictBinder(context.getEnvironment()).find(key, Boolean.class), byDefault);
    }

    static final class Enabled extends Switch {
        Enabled() {
            super("enabled", true);
        }
    }

    static final class HttpClients extends Switch {
        HttpClients() {
            super("http-clients.enabled", false);
        }
    }
}
