package dev.circuitbreaker.spring.migration;

import dev.circuitbreaker.spring.migration.TheirKeys.Block;
import dev.circuitbreaker.spring.migration.TheirKeys.Value;
import dev.circuitbreaker.spring.setup.Names;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/** The values in force for one name in one of Resilience4j's modules. One that cannot be used becomes a comment. */
final class Resolved {
    static final String WAIT = "wait-duration-in-open-state";

    private final Section section;
    private final Map<String, Value> unread = new TreeMap<>();

    Resolved(List<Block> chain, Section section) {
        this.section = section;
        String wait = Names.relaxed(WAIT);
        for (Block block : chain) {
            // Resilience4j reads the keys for back-off only from the block that sets the wait.
            boolean setsWait = block.values().containsKey(wait) && !unread.containsKey(wait);
            block.values().forEach((key, value) -> {
                if (setsWait || !key.contains("exponential")) {
                    unread.putIfAbsent(key, value);
                }
            });
        }
        unread.remove("baseconfig");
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

    /** Returns whether the value is one of {@code others}, and not the usual one. All are in their relaxed form. */
    boolean differs(String key, String usual, String... others) {
        return read(
                        key,
                        Names::relaxed,
                        value -> value.equals(usual) || List.of(others).contains(value))
                .filter(value -> !value.equals(usual))
                .isPresent();
    }

    <T> Optional<T> read(String key, Function<String, T> parser, Predicate<T> valid) {
        Value value = unread.remove(Names.relaxed(key));
        return value == null || value.text().isBlank() ? Optional.empty() : parse(value, parser, valid);
    }

    private <T> Optional<T> parse(Value value, Function<String, T> parser, Predicate<T> valid) {
        try {
            T parsed = parser.apply(section.resolve(value));
            if (valid.test(parsed)) {
                return Optional.of(parsed);
            }
        } catch (IllegalArgumentException | ArithmeticException malformed) {
            // It gets the same comment as a value that is out of range.
        }
        section.note(value, "cannot be used, and is left out");
        return Optional.empty();
    }

    List<Class<?>> exceptions(String key) {
        Value list = unread.remove(Names.relaxed(key));
        Function<String, Class<?>> load = name -> ClassUtils.resolveClassName(name, null);
        return Stream.of(StringUtils.tokenizeToStringArray(list == null ? "" : section.resolve(list), ","))
                .flatMap(name -> parse(new Value(key, name, ""), load, Throwable.class::isAssignableFrom).stream())
                .toList();
    }

    void noteTheRest() {
        String inCode = "has no key: set it in a CircuitBreakerConfigCustomizer bean";
        unread.forEach((key, value) -> section.note(value, key.endsWith("predicate") ? inCode : "has no equivalent"));
    }
}
