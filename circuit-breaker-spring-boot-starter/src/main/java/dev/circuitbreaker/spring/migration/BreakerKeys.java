package dev.circuitbreaker.spring.migration;

import dev.circuitbreaker.core.CircuitBreakerException;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Turns the values of one Resilience4j breaker into keys that agree with one another. */
record BreakerKeys(Resolved theirs, Section ours) {
    private static final int MAX_WINDOW = 100_000;
    private static final Duration MINUTE = Duration.ofMinutes(1);

    void write() {
        double threshold = theirs.percent("failure-rate-threshold").orElse(50.0);
        int minimum = theirs.count("minimum-number-of-calls").orElse(100);
        ours.put("failure-rate-threshold", plain(BigDecimal.valueOf(threshold)));
        window(minimum);
        timeOpen();
        probes(threshold, minimum);
        slowCalls(threshold);
        exceptions();
        if (theirs.differs("initial-state", "closed", "metricsonly", "disabled")) {
            ours.put("mode", "observe");
        }
        theirs.noteTheRest();
    }

    private void window(int minimum) {
        int size = theirs.count("sliding-window-size").orElse(100);
        if (theirs.differs("sliding-window-type", "countbased", "timebased")) {
            ours.put("window-duration", Duration.ofSeconds(size));
            ours.put("minimum-calls", minimum);
            return;
        }
        if (size > MAX_WINDOW) {
            ours.note("sliding-window-size: " + size + " is more than a window holds.");
        }
        int calls = Math.min(size, MAX_WINDOW);
        ours.put("window-calls", calls);
        ours.put("minimum-calls", Math.min(minimum, calls));
    }

    private void timeOpen() {
        Duration wait = theirs.duration(Resolved.WAIT).orElse(MINUTE);
        ours.put("open-timeout", wait);
        if (theirs.differs("enable-exponential-backoff", "false", "true")) {
            double factor = theirs.read("exponential-backoff-multiplier", Double::valueOf, it -> it >= 1)
                    .orElse(1.5);
            Duration cap = theirs.duration("exponential-max-wait-duration-in-open-state")
                    .orElse(wait.multipliedBy(10));
            if (factor > 1) {
                ours.put("max-open-timeout", Collections.max(List.of(wait, cap)));
                ours.note(
                        "Back-off always doubles here, and needs a limit. If you had none, it is ten times open-timeout.");
            }
        }
    }

    /**
     * Resilience4j judges a batch of probes by the threshold. That is a race between the failures that would reach it
     * and the successes that would put it out of reach, and our two keys describe the same race.
     */
    private void probes(double threshold, int minimum) {
        int permitted =
                theirs.count("permitted-number-of-calls-in-half-open-state").orElse(10);
        int batch = Math.min(Math.min(permitted, minimum), MAX_WINDOW);
        int failures = Math.max(1, (int) Math.ceil(batch * threshold / 100));
        ours.put("half-open-max-attempts", permitted);
        ours.put("success-threshold", batch - failures + 1);
        // The shortest number that this many failures reach, and one fewer does not.
        BigDecimal share = BigDecimal.valueOf(100.0 * failures / (batch + 1));
        int digits = 0;
        while (share.setScale(digits, RoundingMode.DOWN).doubleValue() <= 100.0 * (failures - 1) / batch) {
            digits++;
        }
        ours.put("half-open-failure-rate", plain(share.setScale(digits, RoundingMode.DOWN)));
    }

    /** Slow calls are failures here, so under a lower threshold they would open a breaker that had stayed closed. */
    private void slowCalls(double threshold) {
        Optional<Duration> slow = theirs.duration("slow-call-duration-threshold");
        Optional<Double> rate = theirs.percent("slow-call-rate-threshold");
        if (slow.isEmpty() && rate.isEmpty()) {
            return;
        }
        double slowRate = rate.orElse(100.0);
        if (slowRate <= threshold) {
            ours.put("slow-call-threshold", slow.orElse(MINUTE));
        } else {
            ours.note("slow-call-threshold: " + Section.withUnit(slow.orElse(MINUTE))
                    + " is left out, since it would open the breaker sooner than before.");
        }
        ours.note("slow-call-rate-threshold: " + plain(BigDecimal.valueOf(slowRate))
                + " has no equivalent: slow calls are failures, under failure-rate-threshold.");
    }

    private void exceptions() {
        List<Class<?>> ignored = theirs.exceptions("ignore-exceptions");
        List<Class<?>> recorded = new ArrayList<>();
        for (Class<?> type : theirs.exceptions("record-exceptions")) {
            if (Stream.concat(Stream.of(Error.class, CircuitBreakerException.class), ignored.stream())
                    .anyMatch(never -> never.isAssignableFrom(type))) {
                ours.note("record-exceptions: " + type.getName() + " is always ignored, and is left out.");
            } else {
                recorded.add(type);
            }
        }
        list("record-exceptions", recorded);
        list("ignore-exceptions", ignored);
    }

    private void list(String key, List<Class<?>> types) {
        if (!types.isEmpty()) {
            ours.put(key, types.stream().map(Class::getName).toList());
        }
    }

    private static String plain(BigDecimal number) {
        return number.stripTrailingZeros().toPlainString();
    }
}
