package dev.circuitbreaker.spring.migration;

import dev.circuitbreaker.spring.migration.TheirKeys.Block;
import dev.circuitbreaker.spring.migration.TheirKeys.Value;
import dev.circuitbreaker.spring.setup.Names;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.util.ClassUtils;

/** The values in force for one name in one of Resilience4j's modules. One that cannot be used becomes a comment. */
final class Resolved {
    private static final int MAX_CLASSES = 50;

    private final List<Block> chain;
    private final Section section;
    private final Map<String, Value> unread = new TreeMap<>();

    Resolved(List<Block> chain, Section section) {
        this.chain = chain;
        this.section = section;
        chain.forEach(block -> block.values().forEach(unread::putIfAbsent));
        unread.remove("baseconfig");
    }

    /** Returns only the strongest block that sets the key. */
    Resolved beside(String key) {
        return new Resolved(
                chain.stream()
                        .filter(block -> block.values().containsKey(Names.relaxed(key)))
                        .limit(1)
                        .toList(),
                section);
    }

    /** Counts as read here whatever was read from a part. */
    void readThrough(Resolved part) {
        part.chain.forEach(block -> block.values().keySet().stream()
                .filter(key -> !part.unread.containsKey(key))
                .forEach(unread::remove));
    }

    Optional<Integer> count(String key) {
        return read(key, Integer::valueOf, count -> count >= 1);
    }

    Optional<Double> percent(String key) {
        return read(key, Double::valueOf, percent -> percent > 0 && percent <= 100);
    }

    Optional<Duration> duration(String key) {
        return read(key, DurationStyle::detectAndParse, Resolved::isUsable);
    }

    /** Reads a duration for which zero means off, and so needs neither a key nor a comment. */
    Optional<Duration> durationUnlessZero(String key) {
        return read(key, DurationStyle::detectAndParse, time -> time.isZero() || isUsable(time))
                .filter(time -> !time.isZero());
    }

    private static boolean isUsable(Duration time) {
        return time.toMillis() >= 1 && time.toDays() <= 3650;
    }

    /** Returns the value in its relaxed form, if that is one of the choices. */
    Optional<String> choice(String key, String... choices) {
        return read(key, Names::relaxed, List.of(choices)::contains);
    }

    <T> Optional<T> read(String key, Function<String, T> parser, Predicate<T> valid) {
        Value value = unread.remove(Names.relaxed(key));
        return value == null || value.text().isBlank() ? Optional.empty() : parse(value, parser, valid);
    }

    private <T> Optional<T> parse(Value value, Function<String, T> parser, Predicate<T> valid) {
        Optional<T> parsed;
        try {
            parsed = Optional.of(parser.apply(section.resolve(value))).filter(valid);
        } catch (IllegalArgumentException | ArithmeticException malformed) {
            parsed = Optional.empty();
        }
        if (parsed.isEmpty()) {
            section.note(value, "cannot be used, and is left out");
        }
        return parsed;
    }

    List<Class<?>> exceptions(String key) {
        Value list = unread.remove(Names.relaxed(key));
        List<Class<?>> types = new ArrayList<>();
        for (String name : list == null ? new String[0] : section.resolve(list).split(",", -1)) {
            if (types.size() == MAX_CLASSES) {
                section.note(key + " has more than " + MAX_CLASSES + " classes: copy the rest.");
                break;
            }
            if (!name.isBlank()) {
                this.<Class<?>>parse(
                                new Value(key, name.strip(), ""),
                                text -> ClassUtils.resolveClassName(text, null),
                                Throwable.class::isAssignableFrom)
                        .ifPresent(types::add);
            }
        }
        return types;
    }

    void noteTheRest() {
        unread.forEach((key, value) -> section.note(
                value,
                key.endsWith("predicate")
                        ? "has no key: set it in a CircuitBreakerConfigCustomizer bean"
                        : "has no equivalent"));
    }
}
