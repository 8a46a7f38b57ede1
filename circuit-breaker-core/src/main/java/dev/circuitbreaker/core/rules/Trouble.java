package dev.circuitbreaker.core.rules;

/**
 * What made an adaptive breaker open.
 *
 * @param failures how far failures led successes
 * @param timeout the nanoseconds after which calls seem to time out, or zero
 */
record Trouble(Kind kind, String reason, int failures, long timeout) {
    static final Trouble UNKNOWN = new Trouble(Kind.FAILURES, "", 0, 0);

    enum Kind {
        FAILURES,
        SILENCE,
        PILE_UP
    }

    boolean suggestsOverload() {
        return kind == Kind.PILE_UP || timeout > 0;
    }
}
