package dev.circuitbreaker.core;

/** How a call counts. An {@link OutcomeClassifier} answers with one. */
public final class Outcome {
    /** The service did its job. */
    public static final Outcome SUCCESS = new Outcome("success");
    /** The service did not. */
    public static final Outcome FAILURE = new Outcome("failure");
    /** The call says nothing about the service. */
    public static final Outcome IGNORED = new Outcome("ignored");
    /** Ignored too, but a catch-all fallback answers it. */
    static final Outcome REFUSED_FURTHER_IN = new Outcome("ignored");

    private final String label;

    private Outcome(String label) {
        this.label = label;
    }

    boolean isFailure() {
        return this == FAILURE;
    }

    @Override
    public String toString() {
        return label;
    }
}
