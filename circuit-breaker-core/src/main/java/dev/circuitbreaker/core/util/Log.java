package dev.circuitbreaker.core.util;

import java.lang.System.Logger;
import org.jspecify.annotations.Nullable;

/** The one logger of core. */
public final class Log {
    public static final Logger LOG = System.getLogger("dev.circuitbreaker.core.CircuitBreaker");

    private Log() {}

    /** Returns the words with which every message names a breaker. */
    public static String subject(String name, @Nullable String key) {
        return "Circuit breaker '" + name + "'" + (key == null ? "" : " key '" + Text.oneLine(key) + "'");
    }
}
