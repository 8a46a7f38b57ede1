package dev.circuitbreaker.spring.setup;

/** Internal. A duration with no unit is in seconds here, and in milliseconds in Boot and Resilience4j, so people mix them up. */
public final class BareDurations {
    private BareDurations() {}

    /**
     * Stops start-up over a number with no unit that is likely to be milliseconds.
     *
     * @param brief whether it bounds one call or one short wait, for which minutes are not plausible
     */
    public static void check(String place, String written, boolean brief) {
        String number = written.strip().replaceFirst("^\\+", "");
        if (number.matches(brief ? "0*[1-9]\\d{2,}" : "0*[1-9]\\d{3,}")) {
            throw new SetupException(
                    place + " is " + number + " with no unit, which could mean " + number + " milliseconds or " + number
                            + " seconds.",
                    "Write " + number + "ms or " + number + "s.");
        }
    }
}
