package dev.circuitbreaker.spring.aop;

import dev.circuitbreaker.core.CircuitBreakerException;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.util.ReflectionUtils;

/**
 * What a retry annotation would try again.
 *
 * @param types the exceptions that it is for
 * @param retriesRefusals false too where start-up cannot tell
 * @param cure how to have it leave refusals alone
 */
record RetryPolicy(List<Class<?>> types, boolean retriesRefusals, String cure) {
    private static final List<Class<?>> ANY = List.of(RuntimeException.class);

    static RetryPolicy of(Neighbour retry, MergedAnnotation<?> written, ConfigurableListableBeanFactory beans) {
        return switch (retry) {
            case SPRING ->
                listed(
                        classes(written, "includes"),
                        "excludes",
                        classes(written, "excludes"),
                        written.hasDefaultValue("predicate"));
            case SPRING_RETRY ->
                listed(
                        classes(written, "value", "include", "retryFor"),
                        "noRetryFor",
                        classes(written, "exclude", "noRetryFor"),
                        written.hasDefaultValue("exceptionExpression") && written.hasDefaultValue("interceptor"));
            default ->
                new RetryPolicy(
                        ANY,
                        resilience4jRetriesRefusals(written, beans),
                        "Add " + CircuitBreakerException.class.getName() + " to resilience4j.retry.instances."
                                + written.getString("name") + ".ignore-exceptions.");
        };
    }

    private static RetryPolicy listed(
            List<Class<?>> included, String attribute, List<Class<?>> excluded, boolean listsDecide) {
        List<Class<?>> types = included.isEmpty() ? ANY : included;
        return new RetryPolicy(
                types,
                listsDecide && coverRefusals(types) && !coverRefusals(excluded),
                "Add " + attribute + " = CircuitBreakerException.class to @Retryable.");
    }

    private static boolean coverRefusals(List<Class<?>> types) {
        return types.stream().anyMatch(type -> type.isAssignableFrom(CircuitBreakerException.class));
    }

    private static List<Class<?>> classes(MergedAnnotation<?> written, String... attributes) {
        return Stream.of(attributes)
                .flatMap(name -> written.getValue(name, Class[].class).stream())
                .<Class<?>>flatMap(found -> Stream.of((Class<?>[]) found))
                .toList();
    }

    /** Asks Resilience4j itself, since its settings come from keys, base configs and beans. */
    private static boolean resilience4jRetriesRefusals(
            MergedAnnotation<?> written, ConfigurableListableBeanFactory beans) {
        try {
            String name = String.valueOf(beans.resolveEmbeddedValue(written.getString("name")));
            if (name.contains("#") || name.startsWith("@")) {
                return false; // An expression, which each call evaluates.
            }
            String shared = written.getValue("configuration", String.class)
                    .filter(it -> !it.isEmpty())
                    .orElse(name);
            Class<?> type = Class.forName(
                    "io.github.resilience4j.retry.RetryRegistry",
                    false,
                    written.getType().getClassLoader());
            Object registry = beans.getBean(type);
            Object instance = lookUp(type, registry, "find", name);
            Object config = instance != null
                    ? get(instance, "getRetryConfig")
                    : lookUp(type, registry, "getConfiguration", shared);
            Object retries = get(config != null ? config : get(registry, "getDefaultConfig"), "getExceptionPredicate");
            return (Boolean)
                    Predicate.class.getMethod("test", Object.class).invoke(retries, new CircuitBreakerException(name));
        } catch (ReflectiveOperationException | RuntimeException unknown) {
            // Another version, or a predicate of the application's that throws. A check must not stop start-up.
            return false;
        }
    }

    private static @Nullable Object lookUp(Class<?> type, Object registry, String method, String name)
            throws ReflectiveOperationException {
        return ((Optional<?>) type.getMethod(method, String.class).invoke(registry, name)).orElse(null);
    }

    private static Object get(Object target, String getter) throws ReflectiveOperationException {
        Method method = target.getClass().getMethod(getter);
        ReflectionUtils.makeAccessible(method);
        return method.invoke(target);
    }
}
