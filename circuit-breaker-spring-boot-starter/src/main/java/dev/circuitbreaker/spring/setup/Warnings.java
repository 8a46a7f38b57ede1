package dev.circuitbreaker.spring.setup;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.logging.LogFactory;

/**
 * Internal. Reports a mistake that an application can run with. That is a line in the log, unless {@code
 * circuit-breaker.strict} makes it stop start-up.
 */
public final class Warnings {
    private final boolean strict;
    /** Bounded by the application's annotations and settings. */
    private final Set<String> reported = ConcurrentHashMap.newKeySet();

    /** Throws each warning if {@code strict}, and otherwise logs it. */
    public Warnings(boolean strict) {
        this.strict = strict;
    }

    /** Takes two whole sentences: what is wrong and where, and what to change. Logs each problem once. */
    public void warn(String problem, String cure) {
        if (strict) {
            throw new SetupException(problem, cure + " With circuit-breaker.strict=false this is only a warning.");
        }
        if (reported.add(problem)) {
            LogFactory.getLog(Warnings.class).warn(problem + " " + cure);
        }
    }
}
