package dev.circuitbreaker.spring.autoconfigure;

import dev.circuitbreaker.spring.setup.Names;
import dev.circuitbreaker.spring.setup.SetupException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.boot.context.properties.bind.BindException;
import org.springframework.boot.context.properties.bind.DataObjectPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName.Form;
import org.springframework.util.ClassUtils;

/** Puts a failure of Boot's binder in words that name the place and the cure. */
final class BindFailures {
    private static final String SERVICES = CircuitBreakerProperties.PREFIX + ".services";

    private BindFailures() {}

    static SetupException unreadable(BindException failure) {
        Class<?> wanted = failure.getTarget().getType().toClass();
        String cure;
        if (wanted.isEnum()) {
            cure = "Use one of " + Arrays.toString(wanted.getEnumConstants()).toLowerCase(Locale.ROOT) + ".";
        } else if (wanted == Duration.class) {
            cure = "Use a whole number with a unit, such as 30s, 1500ms or 2m. A bare number is seconds.";
        } else if (wanted == Class.class || wanted == List.class) {
            cure =
                    "List exception classes that are on the class path, by their full names, such as java.io.IOException.";
        } else {
            cure = ClassUtils.isAssignable(boolean.class, wanted)
                    ? "Use true or false."
                    : wanted == Double.class ? "Use a number, such as 50 or 12.5." : "Use a whole number.";
        }
        return unreadable(failure, cure);
    }

    static SetupException unreadable(BindException failure, String cure) {
        ConfigurationProperty property = failure.getProperty();
        String problem = property == null
                ? failure.getName() + " cannot be read."
                : place(property) + " cannot be '" + property.getValue() + "'.";
        return new SetupException(problem, cure, failure);
    }

    static SetupException textForKeys(ConfigurationProperty property) {
        String text = property.getValue().toString();
        return new SetupException(
                place(property) + " cannot be '" + text + "'. It takes keys, not a value.",
                text.contains(":")
                        ? "In YAML, a key's colon needs a plain space after it. Copied text often has a no-break space there."
                        : "A breaker's settings go under circuit-breaker.defaults or " + SERVICES + ".<name>.");
    }

    static SetupException unknown(ConfigurationProperty property) {
        ConfigurationPropertyName name = property.getName();
        int last = name.getNumberOfElements() - (name.isNumericIndex(name.getNumberOfElements() - 1) ? 2 : 1);
        String key = name.getElement(last, Form.ORIGINAL);
        List<String> keys = Setting.ALL.stream().map(Setting::key).toList();
        String cure;
        if (keys.stream().map(Names::relaxed).noneMatch(Names.relaxed(key)::equals)) {
            cure = suggestion(key, keys) + "The keys for a breaker are " + keys + ".";
        } else if (property.getValue().toString().isBlank()) {
            return new SetupException(
                    place(property) + " has no value.", "Give it one, or remove the key to inherit one.");
        } else if (last > 3 && ConfigurationPropertyName.of(SERVICES).isAncestorOf(name)) {
            cure = Spellings.bracketed(IntStream.range(2, last)
                    .mapToObj(i -> name.getElement(i, Form.ORIGINAL))
                    .collect(Collectors.joining(".")));
        } else {
            cure = "'" + key + "' goes under circuit-breaker.defaults or " + SERVICES + ".<name>.";
        }
        return new SetupException(place(property) + " is not a known key.", cure);
    }

    private static String suggestion(String key, List<String> breakersKeys) {
        Stream<String> others = Stream.of(CircuitBreakerProperties.class, CircuitBreakerProperties.Fleet.class)
                .flatMap(type -> Stream.of(type.getRecordComponents()))
                .map(part -> DataObjectPropertyName.toDashedForm(part.getName()));
        return Names.nearMiss(key, Stream.concat(breakersKeys.stream(), others).toList())
                .map(near -> near.equals(key) ? "It belongs under another heading. " : "Did you mean '" + near + "'? ")
                .orElse("");
    }

    static String place(ConfigurationProperty property) {
        return property.getName() + (property.getOrigin() == null ? "" : " (" + property.getOrigin() + ")");
    }
}
