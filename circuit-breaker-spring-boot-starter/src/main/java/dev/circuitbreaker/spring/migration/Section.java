package dev.circuitbreaker.spring.migration;

import dev.circuitbreaker.spring.migration.TheirKeys.Value;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import org.springframework.core.env.Environment;
import org.springframework.util.StringUtils;

/** The keys and comments of the defaults or of one service, and how they are written in YAML. */
final class Section {
    private static final int MAX_NOTES = 40;

    final Map<String, String> keys = new LinkedHashMap<>();
    private final Set<String> notes = new LinkedHashSet<>();
    private final Environment environment;

    Section(Environment environment) {
        this.environment = environment;
    }

    void put(String key, Object value) {
        keys.put(key, value instanceof Duration time ? withUnit(time) : value.toString());
    }

    void note(String text) {
        notes.add(notes.size() < MAX_NOTES ? text : "Further comments are left out.");
    }

    void note(Value value, String remark) {
        note(cut(value.key()) + ": " + cut(value.text()) + " " + remark + ".");
    }

    /** Returns the text with its placeholders filled in, as far as they can be. */
    String resolve(Value value) {
        try {
            String resolved = environment.resolvePlaceholders(value.text());
            if (!resolved.equals(value.text())) {
                note(value, "is written here with its present value");
            }
            return resolved.strip();
        } catch (IllegalArgumentException circular) {
            return value.text();
        }
    }

    String toYaml(String indent) {
        StringBuilder yaml = new StringBuilder();
        keys.forEach((key, value) -> yaml.append(indent + key + ": " + value + "\n"));
        notes.forEach(note -> yaml.append(indent + "# " + printable(note) + "\n"));
        return yaml.toString();
    }

    static String withUnit(Duration time) {
        return time.toMillis() % 1000 == 0 ? time.toSeconds() + "s" : time.toMillis() + "ms";
    }

    static String cut(String text) {
        return StringUtils.truncate(text, 200);
    }

    /** A line break would end the comment, and YAML refuses some other characters anywhere. */
    private static String printable(String text) {
        return text.replaceAll("[\\p{C}\\p{Zl}\\p{Zp}]", "?");
    }
}
