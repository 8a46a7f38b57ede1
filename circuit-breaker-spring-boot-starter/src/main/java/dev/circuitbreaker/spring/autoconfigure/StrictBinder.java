package dev.circuitbreaker.spring.autoconfigure;

import dev.circuitbreaker.spring.setup.BareDurations;
import dev.circuitbreaker.spring.setup.SetupException;
import dev.circuitbreaker.spring.setup.Warnings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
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

/** Boot's binder, which here refuses unknown keys, values that it would drop, and durations whose unit is in doubt. */
final class StrictBinder {
    private static final String STRICT = CircuitBreakerProperties.PREFIX + ".strict";

    private final PlaceholdersResolver placeholders;
    private final Binder binder;

    StrictBinder(Environment environment) {
        this.placeholders = new PropertySourcesPlaceholdersResolver(environment);
        // A properties file keeps the spaces at the end of a line.
        this.binder = new Binder(
                ConfigurationPropertySources.get(environment),
                value -> placeholders.resolvePlaceholders(value instanceof String text ? text.strip() : value));
    }

    boolean strict() {
        if ("all".equalsIgnoreCase(find(STRICT, String.class))) {
            return true;
        }
        try {
            return binder.bind(STRICT, Boolean.class).orElse(false);
        } catch (BindException failure) {
            throw BindFailures.unreadable(failure, "Use true or false.");
        }
    }

    <T> T bind(String name, Class<T> type, Warnings warnings) {
        Handler handler = new Handler();
        T bound;
        try {
            bound = binder.bindOrCreate(name, Bindable.of(type), handler);
        } catch (BindException failure) {
            throw failure.getCause() instanceof SetupException own ? own : BindFailures.unreadable(failure);
        }
        for (ConfigurationProperty property : handler.unknown) {
            // System properties may belong to others, so an unknown one does not stop start-up.
            if (new UnboundElementsSourceFilter().apply(property.getSource())) {
                throw BindFailures.unknown(property);
            }
            BindFailures.unknown(property).asWarning(warnings);
        }
        return bound;
    }

    <T> @Nullable T find(String name, Class<T> type) {
        try {
            return binder.bind(name, type).orElse(null);
        } catch (BindException failure) {
            throw BindFailures.unreadable(failure);
        }
    }

    /** Collects the keys that deserve a word. Unknown environment variables are left to {@link Spellings}. */
    private final class Handler extends NoUnboundElementsBindHandler {
        final List<ConfigurationProperty> unknown = new ArrayList<>();

        Handler() {
            super(
                    BindHandler.DEFAULT,
                    source -> !(source.getUnderlyingSource() instanceof SystemEnvironmentPropertySource));
        }

        /** If one source has keys under a heading, the binder passes over another's text in their place. */
        @Override
        public <T> Bindable<T> onStart(ConfigurationPropertyName name, Bindable<T> target, BindContext context) {
            Class<?> type = target.getType().toClass();
            if (type.isRecord() || type == Map.class) {
                for (ConfigurationPropertySource source : context.getSources()) {
                    ConfigurationProperty property = source.getConfigurationProperty(name);
                    String text = property == null ? "" : property.getValue().toString();
                    // A value on the prefix itself may be somebody else's variable.
                    if (property != null
                            && !text.isBlank()
                            && (name.getNumberOfElements() > 1
                                    || (text.contains(":") && new UnboundElementsSourceFilter().apply(source)))) {
                        throw BindFailures.textForKeys(property);
                    }
                }
            }
            return super.onStart(name, target, context);
        }

        @Override
        public void onFinish(
                ConfigurationPropertyName name, Bindable<?> target, BindContext context, @Nullable Object result)
                throws Exception {
            try {
                super.onFinish(name, target, context, result);
            } catch (UnboundConfigurationPropertiesException unbound) {
                unknown.addAll(unbound.getUnboundProperties());
            }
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
            if (result instanceof Duration && property != null) {
                String key = name.getLastElement(ConfigurationPropertyName.Form.UNIFORM);
                Object written = placeholders.resolvePlaceholders(property.getValue());
                BareDurations.check(
                        BindFailures.place(property),
                        String.valueOf(written),
                        key.contains("call") || key.contains("attempt") || key.contains("wait"));
            }
            return super.onSuccess(name, target, context, result);
        }

        @Override
        public @Nullable Object onFailure(
                ConfigurationPropertyName name, Bindable<?> target, BindContext context, Exception error)
                throws Exception {
            // A value on the prefix itself may be somebody else's variable.
            if (error instanceof ConverterNotFoundException && name.getNumberOfElements() == 1) {
                onFinish(name, target, context, null);
                return new Binder(List.of()).bindOrCreate(name, target, BindHandler.DEFAULT);
            }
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
