package dev.circuitbreaker.spring.setup;

import org.jspecify.annotations.Nullable;
import org.springframework.boot.diagnostics.FailureAnalysis;

/** Internal. A mistake in the application's use of the starter. */
public final class SetupException extends RuntimeException {
    private final String problem;
    private final String cure;

    /** Takes two whole sentences: what is wrong and where, and what to change. */
    public SetupException(String problem, String cure) {
        this(problem, cure, null);
    }

    /** As above, with the exception that showed the mistake. */
    public SetupException(String problem, String cure, @Nullable Throwable cause) {
        super(problem + " " + cure, cause);
        this.problem = problem;
        this.cure = cure;
    }

    /** Reports it as a mistake that the application can run with. */
    public void asWarning(Warnings warnings) {
        warnings.warn(problem, cure);
    }

    FailureAnalysis analysis() {
        return new FailureAnalysis(problem, cure, this);
    }
}
