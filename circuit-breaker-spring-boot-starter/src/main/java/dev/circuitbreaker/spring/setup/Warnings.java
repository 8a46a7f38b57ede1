package dev.circuitbreaker.spring.setup;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.logging.LogFactory;

/**
 * Internal. Reports a mistake that an application can run with. That is a line in the log, unless {@code
 * circuit-breaker.strict} makes it stop start-up.
 */
public final class Warnings {
    /** The values of {@code circuit-breaker.strict}. */
    public enum Strict {
        FALSE,
        TRUE,
        ALL
    }

    private final Strict strict;
    /** Bounded by the application's annotations and settings. */
    private final Set<String> reported = ConcurrentHashMap.newKeySet();

    /** Throws the warnings that {@code strict} covers, and logs the rest. */
    public Warnings(Strict strict) {
        this.strict = strict;
    }

    /**
     * Takes two whole sentences: what is wrong and where, and what to change. Logs each problem once. Only for the kinds
     * of warning that 1.1.0 had, since an application that started on it with {@code strict: true} must still start.
     */
    public void warn(String problem, String cure) {
        if (strict != Strict.FALSE) {
            throw new SetupException(problem, cure + " With circuit-breaker.strict=false this is only a warning.");
        }
        advise(problem, cure);
    }

    /** As {@link #warn}, for every newer kind of warning. Only {@code strict: all} makes it stop start-up. */
    public void advise(String problem, String cure) {
        if (strict == Strict.ALL) {
            throw new SetupException(problem, cure + " Without circuit-breaker.strict=all this is only a warning.");
        }
        if (reported.add(problem)) {
            LogFactory.getLog(Warnings.class).warn(problem + " " + cure);
        }
    }
}
