package dev.circuitbreaker.spring.aop;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.spring.CircuitProtected;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;

/** Reads and checks what each bean class declares, once. It needs no breaker, so it can run before beans are made. */
final class Declarations {
    private final ConfigurableListableBeanFactory beans;
    private final Annotations annotations = new Annotations();
    private final Map<Class<?>, Map<Method, Declaration>> byClass = new ConcurrentHashMap<>();

    Declarations(ConfigurableListableBeanFactory beans) {
        this.beans = beans;
    }

    /** One protected method, checked. */
    record Declaration(
            Method method,
            boolean onType,
            String name,
            @Nullable KeyExpression key,
            CallStyle style,
            Fallbacks fallbacks) {}

    @Nullable
    Declaration find(Method method, Class<?> beanClass) {
        return of(beanClass).get(Methods.implementation(method, ClassUtils.getUserClass(beanClass)));
    }

    /** Returns the protected methods of a class, or throws a {@link SetupException}. */
    Map<Method, Declaration> of(Class<?> beanClass) {
        Class<?> type = ClassUtils.getUserClass(beanClass);
        if (!annotations.appearIn(type)) {
            return Map.of();
        }
        // Not computeIfAbsent: asking for a fallback bean's type can lead back here.
        Map<Method, Declaration> known = byClass.get(type);
        if (known == null) {
            known = read(type);
            byClass.put(type, known);
        }
        return known;
    }

    private Map<Method, Declaration> read(Class<?> type) {
        Map<Method, MergedAnnotation<CircuitProtected>> found = new LinkedHashMap<>();
        Methods.of(type).forEach(method -> Annotations.nearest(method, type).ifPresent(it -> found.put(method, it)));
        Set<String> fallbackNames = found.values().stream()
                .filter(annotation -> annotation.getString("fallbackBean").isEmpty())
                .map(annotation -> annotation.getString("fallbackMethod"))
                .collect(Collectors.toSet());
        Map<Method, Declaration> declared = new LinkedHashMap<>();
        found.forEach((method, annotation) -> {
            boolean onType = annotation.getSource() instanceof Class;
            if (!onType || !fallbackNames.contains(method.getName())) {
                checkInterceptable(method, type);
                CallStyle style = CallStyle.of(method, type);
                Fallbacks fallbacks =
                        new FallbackResolver(method, type, annotation.synthesize(), style, beans).resolve();
                declared.put(
                        method,
                        new Declaration(
                                method, onType, name(method, annotation), key(method, annotation), style, fallbacks));
            }
        });
        checkNoFallbackIsStranded(declared.values());
        return declared;
    }

    private String name(Method method, MergedAnnotation<CircuitProtected> annotation) {
        String written = annotation.getString("name");
        try {
            String name = written.isEmpty()
                    ? Annotations.typeOf(annotation).getSimpleName()
                    : beans.getBean(Environment.class).resolveRequiredPlaceholders(written);
            // Core owns the rule for names.
            return CircuitBreaker.of(name, CircuitBreakerConfig.defaults()).getName();
        } catch (IllegalArgumentException bad) {
            throw Methods.mistake(
                    method, String.valueOf(bad.getMessage()), "Correct the name, or define its placeholder");
        }
    }

    private static @Nullable KeyExpression key(Method method, MergedAnnotation<CircuitProtected> annotation) {
        String text = annotation.getString("key");
        return text.isEmpty()
                ? null
                : new KeyExpression(text, method, annotation.getSource() instanceof Method source ? source : method);
    }

    private static void checkInterceptable(Method method, Class<?> type) {
        int barred = method.getModifiers() & (Modifier.PRIVATE | Modifier.STATIC | Modifier.FINAL);
        if (barred != 0) {
            throw Methods.mistake(
                    method,
                    "the method is " + Modifier.toString(barred) + ", so Spring's proxy cannot intercept it",
                    "Make it a public instance method that is not final (in Kotlin: open), and call it from another bean");
        }
        if ((method.getModifiers() & (Modifier.PUBLIC | Modifier.PROTECTED)) == 0
                && !method.getDeclaringClass().getPackageName().equals(type.getPackageName())) {
            throw Methods.mistake(
                    method,
                    "it is not visible in " + type.getName() + ", so Spring's proxy cannot intercept it",
                    "Make it public");
        }
        if (Modifier.isFinal(type.getModifiers()) && ClassUtils.getAllInterfacesForClass(type).length == 0) {
            throw Methods.mistake(
                    method,
                    "the class is final, so Spring cannot proxy it",
                    "Remove 'final' from " + type.getName() + " (in Kotlin: make it open)");
        }
    }

    /** An overload that fits no protected method beside it is a slip that would show only during an outage. */
    private static void checkNoFallbackIsStranded(Collection<Declaration> declared) {
        for (Declaration one : declared) {
            for (Method unfit : one.fallbacks().unfit()) {
                boolean beside = unfit.getDeclaringClass() == one.method().getDeclaringClass();
                if (beside
                        && declared.stream()
                                .noneMatch(other -> other.method().equals(unfit)
                                        || other.fallbacks().methods().contains(unfit))) {
                    throw Methods.mistake(
                            one.method(),
                            "the parameters of fallback " + Methods.describe(unfit) + " do not fit",
                            FallbackResolver.cure(one.method()) + ", or rename it");
                }
            }
        }
    }
}
