package dev.circuitbreaker.spring.autoconfigure;

import org.springframework.boot.autoconfigure.condition.ConditionOutcome;
import org.springframework.boot.autoconfigure.condition.SpringBootCondition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.core.type.AnnotatedTypeMetadata;

/** A condition on one key, shown in Boot's condition report. It binds the key, so {@code on} and {@code yes} are true. */
abstract class Switch extends SpringBootCondition {
    private final String key;
    private final Class<?> type;
    private final boolean byDefault;

    Switch(String key, Class<?> type, boolean byDefault) {
        this.key = CircuitBreakerProperties.PREFIX + "." + key;
        this.type = type;
        this.byDefault = byDefault;
    }

    @Override
    public ConditionOutcome getMatchOutcome(ConditionContext context, AnnotatedTypeMetadata metadata) {
        Object value = new StrictBinder(context.getEnvironment()).find(key, type);
        return value == null
                ? new ConditionOutcome(byDefault, key + " is not set")
                : new ConditionOutcome(!value.equals(false), key + " is " + value);
    }

    static final class Enabled extends Switch {
        Enabled() {
            super("enabled", Boolean.class, true);
        }
    }

    static final class HttpClients extends Switch {
        HttpClients() {
            super("http-clients.enabled", Boolean.class, false);
        }
    }

    static final class LoadBalancer extends Switch {
        LoadBalancer() {
            super("load-balancer.enabled", Boolean.class, false);
        }
    }

    static final class Fleet extends Switch {
        Fleet() {
            super("fleet.name", String.class, false);
        }
    }
}
