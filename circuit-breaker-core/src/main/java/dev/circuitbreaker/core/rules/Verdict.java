package dev.circuitbreaker.core.rules;

/** A rule's advice to open or to close, with the reason in words. */
public record Verdict(boolean opens, String reason) {
    static Verdict open(String reason) {
        return new Verdict(true, reason);
    }

    static Verdict close(String reason) {
        return new Verdict(false, reason);
    }
}
