package dev.circuitbreaker.spring.cloud;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.spring.setup.Warnings;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Internal. Finds the breaker for one of Spring Cloud's ids, which can be any text. */
public final class CloudBreakers {
    private static final int MAX_NAME = 200;
    private static final Pattern SCHEME = Pattern.compile("^\\w+://(?=.)");
    private static final Pattern FORBIDDEN = Pattern.compile("[/\\\\;\\p{Cc}]");

    private final CircuitBreakerRegistry registry;
    private final boolean enabled;
    private final Predicate<String> configured;
    /** At most one for each group of HTTP services. */
    private final Map<String, String> aliases = new ConcurrentHashMap<>();
    /** Never strict, since Feign asks for its breaker during a call. */
    private final Warnings warnings = new Warnings(false);

    /** {@code configured} says whether the application has given a name settings of its own. */
    public CloudBreakers(CircuitBreakerRegistry registry, boolean enabled, Predicate<String> configured) {
        this.registry = registry;
        this.enabled = enabled;
        this.configured = configured;
    }

    /** Returns null if breakers are switched off. */
    @Nullable
    CircuitBreaker of(String id) {
        return enabled ? registry.get(nameOf(aliases.getOrDefault(id, id))) : null;
    }

    boolean enabled() {
        return enabled;
    }

    boolean isConfigured(String id) {
        return configured.test(nameOf(id));
    }

    void alias(String id, String meant) {
        aliases.put(id, meant);
    }

    void checkGroup(String id, @Nullable String group) {
        if (enabled && group != null && !group.equals(id) && isConfigured(group) && !isConfigured(id)) {
            warnings.warn(
                    "The settings of '" + nameOf(group)
                            + "' do not reach the breakers in Spring Cloud's group of that name.",
                    "Configure each by its own id, such as those that the endpoint lists, or give them the group's name as their id.");
        }
    }

    /** An id that is a valid name stays as it is. */
    private static String nameOf(String id) {
        String name = FORBIDDEN.matcher(SCHEME.matcher(id).replaceFirst("")).replaceAll("-");
        int length = name.codePointCount(0, name.length());
        if (length >= 1 && length <= MAX_NAME) {
            return name;
        }
        String hash = "-" + Integer.toHexString(id.hashCode());
        return name.substring(0, name.offsetByCodePoints(0, Math.min(length, MAX_NAME - hash.length()))) + hash;
    }
}
