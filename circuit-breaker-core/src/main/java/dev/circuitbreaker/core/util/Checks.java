package dev.circuitbreaker.core.util;

import static java.util.Objects.requireNonNull;

import java.time.Duration;

/** Refuses bad input, naming the setting, the range and the value. */
public final class Checks {
    private static final int MAX_NAME_LENGTH = 200;

    private Checks() {}

    public static void require(boolean holds, String setting, String range, Object value) {
        if (!holds) {
            throw new IllegalArgumentException(setting + " must be " + range + ", but was " + value);
        }
    }

    public static int atLeastOne(String setting, int value) {
        require(value >= 1, setting, "at least 1", value);
        return value;
    }

    public static Duration positive(String setting, Duration value) {
        requireNonNull(value, setting);
        require(value.compareTo(Duration.ZERO) > 0, setting, "positive", Text.exactly(value));
        return value;
    }

    /** A name has to fit in one segment of a URL path. */
    public static String name(String name) {
        int length = requireNonNull(name, "name").codePointCount(0, name.length());
        require(length >= 1 && length <= MAX_NAME_LENGTH, "name", "1 to 200 characters long", length);
        if (name.chars().anyMatch(c -> c == '/' || c == '\\' || c == ';' || Character.isISOControl(c))) {
            require(false, "name", "free of '/', '\\', ';' and control characters", "'" + Text.oneLine(name) + "'");
        }
        return name;
    }
}
