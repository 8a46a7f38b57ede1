package dev.circuitbreaker.core;

import java.time.Duration;
import java.util.Locale;
import java.util.concurrent.TimeUnit;

/** How values read in reasons, logs and error messages. */
final class Text {
    private Text() {}

    /** Spells a duration exactly, as a configuration file would: {@code 30s}, {@code 1500ms}. */
    static String exactly(Duration duration) {
        if (duration.toNanosPart() == 0) {
            return duration.toSeconds() + "s";
        }
        long nanos = TimeUnit.NANOSECONDS.convert(duration);
        return nanos % 1_000_000 == 0 ? nanos / 1_000_000 + "ms" : nanos + "ns";
    }

    /** Spells a duration for a person: {@code 250ms}, {@code 21.4s}, {@code 1h30m}. */
    static String roughly(Duration duration) {
        if (duration.toSeconds() == 0) {
            return duration.toMillis() + "ms";
        }
        Duration tenths = duration.minusNanos(duration.toNanosPart() % 100_000_000);
        return tenths.toString().substring("PT".length()).toLowerCase(Locale.ROOT);
    }

    static String count(long number, String one, String many) {
        return number + " " + (number == 1 ? one : many);
    }

    /** Keeps users' text from breaking or forging a log line. */
    static String oneLine(String text) {
        return text.replaceAll("[\\p{Cc}\\p{Zl}\\p{Zp}]", " ");
    }
}
