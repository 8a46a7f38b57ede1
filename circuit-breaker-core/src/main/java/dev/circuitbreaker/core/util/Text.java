package dev.circuitbreaker.core.util;

import java.time.Duration;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;

/** How values read in reasons, logs and error messages. */
public final class Text {
    private static final Pattern CONTROL = Pattern.compile("[\\p{Cc}\\p{Zl}\\p{Zp}]");

    private Text() {}

    /** Spells a duration exactly, as a configuration file would: {@code 30s}, {@code 1500ms}. */
    public static String exactly(Duration duration) {
        if (duration.toNanosPart() == 0) {
            return duration.toSeconds() + "s";
        }
        long nanos = TimeUnit.NANOSECONDS.convert(duration);
        return nanos % 1_000_000 == 0 ? nanos / 1_000_000 + "ms" : nanos + "ns";
    }

    /** Spells a duration for a person: {@code 250ms}, {@code 21.4s}, {@code 1h30m}. */
    public static String roughly(Duration duration) {
        if (duration.toSeconds() == 0) {
            return duration.toMillis() + "ms";
        }
        Duration tenths = duration.minusNanos(duration.toNanosPart() % 100_000_000);
        return tenths.toString().substring("PT".length()).toLowerCase(Locale.ROOT);
    }

    public static String roughly(long nanos) {
        return roughly(Duration.ofNanos(nanos));
    }

    public static String count(long number, String one, String many) {
        return number + " " + (number == 1 ? one : many);
    }

    /** Keeps users' text from breaking or forging a log line. */
    public static String oneLine(String text) {
        return CONTROL.matcher(text).replaceAll(" ");
    }

    /** Like {@link #oneLine}, but shows which characters were there, as Java source would. */
    public static String escaped(String text) {
        return CONTROL.matcher(text)
                .replaceAll(
                        found -> String.format("\\\\u%04x", (int) found.group().charAt(0)));
    }
}
