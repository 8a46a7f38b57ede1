package dev.circuitbreaker.spring.autoconfigure;

import dev.circuitbreaker.spring.setup.Names;
import dev.circuitbreaker.spring.setup.SetupException;
import dev.circuitbreaker.spring.setup.Warnings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.BindContext;
import org.springframework.boot.context.properties.bind.BindException;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.PlaceholdersResolver;
import org.springframework.boot.context.properties.bind.PropertySourcesPlaceholdersResolver;
import org.springframework.boot.context.properties.bind.UnboundConfigurationPropertiesException;
import org.springframework.boot.context.properties.bind.handler.NoUnboundElementsBindHandler;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.UnboundElementsSourceFilter;
import org.springframework.core.convert.ConverterNotFoundException;
import org.springframework.core.env.Environment;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.util.ClassUtils;

/** Boot's binder, with unknown keys refused and each failure put in words that name the place and the cure. */
final class StrictBinder {
    private static final String SERVICES = CircuitBreakerProperties.PREFIX + ".services";

    private final Environment environment;
    private final Binder whole;
    private final boolean hasSystemProperties = System.getProperties().stringPropertyNames().stream()
            .anyMatch(key -> Names.relaxed(key).startsWith("circuitbreaker"));
    private @Nullable Warnings warnings;

    StrictBinder(Environment environment) {
        this.environment = environment;
        this.whole = binder(ConfigurationPropertySources.get(environment));
    }

    private Binder binder(Iterable<ConfigurationPropertySource> sources) {
        PlaceholdersResolver placeholders = new PropertySourcesPlaceholdersResolver(environment);
        // A properties file keeps the spaces at the end of a line.
        return new Binder(
                sources,
                value -> placeholders.resolvePlaceholders(value instanceof String text ? text.strip() : value));
    }

    /** Binds all our keys. The services go to the consumer, and are not in the result. */
    CircuitBreakerProperties bindAll(BiConsumer<String, CircuitBreakerProperties.Settings> services) {
        Iterator<Binder> parts =
                ServiceKeys.split(environment).stream().map(this::binder).iterator();
        CircuitBreakerProperties rest =
                bind(parts.next(), CircuitBreakerProperties.PREFIX, Bindable.of(CircuitBreakerProperties.class));
        var each = Bindable.mapOf(String.class, CircuitBreakerProperties.Settings.class);
        parts.forEachRemaining(part -> bind(part, SERVICES, each).forEach(services));
        return rest;
    }

    Warnings warnings() {
        if (warnings == null) {
            warnings =
                    new Warnings(Boolean.TRUE.equals(find(CircuitBreakerProperties.PREFIX + ".strict", Boolean.class)));
        }
        return warnings;
    }

    <T> T bind(String name, Class<T> type) {
        return bind(whole, name, Bindable.of(type));
    }

    private <T> T bind(Binder binder, String name, Bindable<T> type) {
        Handler handler = new Handler(source -> new UnboundElementsSourceFilter().apply(source));
        T bound = explained(() -> binder.bindOrCreate(name, type, handler));
        handler.doubtful.forEach(property -> warnings()
                .warn(
                        place(property) + " is " + property.getValue() + " seconds.",
                        "If you mean milliseconds, add 'ms'; if not, 's'."));
        if (hasSystemProperties) {
            try {
                explained(() -> binder.bindOrCreate(name, type, new Handler(source -> true)));
            } catch (SetupException unknown) {
                unknown.asWarning(warnings());
            }
        }
        return bound;
    }

    <T> @Nullable T find(String name, Class<T> type) {
        return explained(() -> whole.bind(name, type)).orElse(null);
    }

    private static <T> T explained(Supplier<T> binding) {
        try {
            return binding.get();
        } catch (BindException failure) {
            throw failure.getCause() instanceof UnboundConfigurationPropertiesException unbound
                    ? unknown(unbound.getUnboundProperties().iterator().next())
                    : unreadable(failure);
        }
    }

    private static SetupException unreadable(BindException failure) {
        ConfigurationProperty property = failure.getProperty();
        Class<?> wanted = failure.getTarget().getType().toClass();
        String cure;
        if (wanted.isEnum()) {
            cure = "Use one of " + Arrays.toString(wanted.getEnumConstants()).toLowerCase(Locale.ROOT) + ".";
        } else if (wanted == Duration.class) {
            cure = "Use a whole number with a unit, such as 30s, 1500ms or 2m. A bare number is seconds.";
        } else if (wanted == Class.class || wanted == List.class) {
            cure =
                    "List exception classes that are on the class path, by their full names, such as java.io.IOException.";
        } else if (wanted.isRecord() || wanted == Map.class) {
            cure = "It takes keys, not a value. A breaker's settings go under circuit-breaker.defaults or " + SERVICES
                    + ".<name>.";
        } else {
            cure = ClassUtils.isAssignable(boolean.class, wanted)
                    ? "Use true or false."
                    : wanted == Double.class ? "Use a number, such as 50 or 12.5." : "Use a whole number.";
        }
        String problem = property == null
                ? failure.getName() + " cannot be read."
                : place(property) + " cannot be '" + property.getValue() + "'.";
        return new SetupException(problem, cure, failure);
    }

    private static SetupException unknown(ConfigurationProperty property) {
        ConfigurationPropertyName name = property.getName();
        int last = name.getNumberOfElements() - (name.isNumericIndex(name.getNumberOfElements() - 1) ? 2 : 1);
        String key = name.getElement(last, ConfigurationPropertyName.Form.ORIGINAL);
        List<String> keys = Setting.ALL.stream().map(Setting::key).toList();
        String meant = Names.nearMiss(key, keys).orElse("");
        String cure;
        if (Names.relaxed(meant).equals(Names.relaxed(key))
                && property.getValue().toString().isBlank()) {
            return new SetupException(
                    place(property) + " has no value.", "Give it one, or remove the key to inherit one.");
        } else if (!Names.relaxed(meant).equals(Names.relaxed(key))) {
            cure = (meant.isEmpty() ? "" : "Did you mean '" + meant + "'? ") + "The keys for a breaker are " + keys
                    + ".";
        } else if (last > 3 && ConfigurationPropertyName.of(SERVICES).isAncestorOf(name)) {
            cure = Spellings.bracketed(IntStream.range(2, last)
                    .mapToObj(i -> name.getElement(i, ConfigurationPropertyName.Form.ORIGINAL))
                    .collect(Collectors.joining(".")));
        } else {
            cure = "'" + meant + "' goes under circuit-breaker.defaults or " + SERVICES + ".<name>.";
        }
        return new SetupException(place(property) + " is not a known key.", cure);
    }

    private static String place(ConfigurationProperty property) {
        return property.getName() + (property.getOrigin() == null ? "" : " (" + property.getOrigin() + ")");
    }

    /** Environment variables and system properties may belong to others, so unknown ones do not stop start-up. */
    private static final class Handler extends NoUnboundElementsBindHandler {
        /** Durations whose unit is in doubt. */
        final List<ConfigurationProperty> doubtful = new ArrayList<>();

        Handler(Predicate<ConfigurationPropertySource> checked) {
            super(
                    BindHandler.DEFAULT,
                    source -> checked.test(source)
                            && !(source.getUnderlyingSource() instanceof SystemEnvironmentPropertySource));
        }

        @Override
        public @Nullable Object onSuccess(
                ConfigurationPropertyName name, Bindable<?> target, BindContext context, @Nullable Object result) {
            ConfigurationProperty property = context.getConfigurationProperty();
            // The binder would cut 0.5 down to 0 without a word.
            if (result instanceof Integer whole
                    && property != null
                    && property.getValue() instanceof Double written
                    && written != whole.doubleValue()) {
                throw new IllegalArgumentException("not a whole number");
            }
            if (result instanceof Duration
                    && property != null
                    && property.getValue().toString().strip().matches(boundsOneCall(name) ? "\\d{3,}" : "\\d{4,}")) {
                doubtful.add(property);
            }
            return super.onSuccess(name, target, context, result);
        }

        /** Minutes are plausible for a wait or a window, but not for one call. */
        private static boolean boundsOneCall(ConfigurationPropertyName name) {
            return name.getLastElement(ConfigurationPropertyName.Form.UNIFORM).contains("call");
        }

        @Override
        public @Nullable Object onFailure(
                ConfigurationPropertyName name, Bindable<?> target, BindContext context, Exception error)
                throws Exception {
            // YAML gives an empty text for a heading whose keys are all commented out.
            for (ConfigurationPropertySource source : context.getSources()) {
                ConfigurationProperty property = source.getConfigurationProperty(name);
                if (error instanceof ConverterNotFoundException && property != null && "".equals(property.getValue())) {
                    return onSuccess(name, target, context, null);
                }
            }
            return super.onFailure(name, target, context, error);
        }
    }
}
