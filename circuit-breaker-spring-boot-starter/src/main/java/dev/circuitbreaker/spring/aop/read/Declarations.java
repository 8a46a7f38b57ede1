package dev.circuitbreaker.spring.aop.read;

import dev.circuitbreaker.core.util.Checks;
import dev.circuitbreaker.spring.CircuitProtected;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;

/** Internal. Reads and checks what each bean class declares, once. It needs no breaker, so it can run before beans are made. */
public final class Declarations {
    private final ConfigurableListableBeanFactory beans;
    private final Annotations annotations = new Annotations();
    private final Map<Class<?>, Map<Method, Declaration>> byClass = new ConcurrentHashMap<>();

    public Declarations(ConfigurableListableBeanFactory beans) {
        this.beans = beans;
    }

    /** One protected method of a bean class, checked. Its layers are outermost first. */
    public record Declaration(Class<?> owner, Method method, boolean onType, Delivery delivery, List<Layer> layers) {
        public List<String> names() {
            return layers.stream().map(Layer::name).toList();
        }

        public List<Fallback> fallbacks() {
            return layers.stream()
                    .flatMap(layer -> layer.fallbacks().all().stream())
                    .toList();
        }

        public boolean fallsBackOn(Method other) {
            return fallbacks().stream().anyMatch(fallback -> fallback.method().equals(other));
        }
    }

    /** What one annotation says. */
    public record Layer(String name, @Nullable KeyExpression key, Fallbacks fallbacks, boolean idempotent) {
        /** Returns what chooses its breaker, for comparing. */
        public List<String> breaker() {
            return key == null ? List.of(name) : List.of(name, key.text());
        }
    }

    public boolean appearIn(Class<?> type) {
        return annotations.appearIn(type);
    }

    /** Returns the fallback's own protection, if it has any. */
    @Nullable
    public Declaration find(Fallback fallback) {
        return find(fallback.method(), fallback.holder());
    }

    /** Says whether the fallback's own fallbacks lead back to the method. */
    public boolean isCircle(Declaration start, Fallback fallback) {
        return leadsTo(start, fallback, new HashSet<>());
    }

    private boolean leadsTo(Declaration goal, Fallback fallback, Set<Fallback> seen) {
        Declaration next = seen.add(fallback) ? find(fallback) : null;
        return next != null
                && ((next.owner() == goal.owner() && next.method().equals(goal.method()))
                        || next.fallbacks().stream().anyMatch(further -> leadsTo(goal, further, seen)));
    }

    @Nullable
    public Declaration find(Method method, Class<?> beanClass) {
        return of(beanClass).get(Methods.implementation(method, ClassUtils.getUserClass(beanClass)));
    }

    /** Returns the protected methods of a class, or throws a {@link SetupException}. */
    public Map<Method, Declaration> of(Class<?> beanClass) {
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
        Map<Method, List<MergedAnnotation<CircuitProtected>>> found = new LinkedHashMap<>();
        Methods.of(type).forEach(method -> found.put(method, Annotations.nearest(method, type)));
        found.values().removeIf(List::isEmpty);
        Set<String> fallbackNames = found.values().stream()
                .flatMap(List::stream)
                .filter(annotation -> annotation.getString("fallbackBean").isEmpty())
                .map(annotation -> annotation.getString("fallbackMethod"))
                .collect(Collectors.toSet());
        found.entrySet()
                .removeIf(it -> onType(it.getValue())
                        && fallbackNames.stream().anyMatch(name -> Methods.isNamed(it.getKey(), name)));
        boolean leftOut = found.entrySet()
                .removeIf(it -> (onType(it.getValue()) && FrameworkMethods.include(it.getKey(), type))
                        || it.getValue().stream().anyMatch(annotation -> standsIn(it.getKey(), type, annotation)));
        Map<Method, Declaration> declared = new LinkedHashMap<>();
        found.forEach((method, written) -> declared.put(method, declare(method, type, written)));
        // An overload may have been written for a method that is left out. That is only a warning.
        if (!leftOut) {
            findStranded(declared.values(), (one, unfit) -> {
                throw Methods.mistake(
                        one.method(),
                        "the parameters of fallback " + Methods.describe(unfit) + " do not fit",
                        FallbackResolver.cure(one.method()) + ", or rename it");
            });
        }
        return declared;
    }

    private static boolean onType(List<MergedAnnotation<CircuitProtected>> written) {
        return written.get(0).getSource() instanceof Class;
    }

    /** A fallback bean that implements the annotated interface inherits the annotation that names it. */
    private boolean standsIn(Method method, Class<?> type, MergedAnnotation<CircuitProtected> annotation) {
        String bean = annotation.getString("fallbackBean");
        return Methods.isNamed(method, annotation.getString("fallbackMethod"))
                && (type.isInterface() || Annotations.typeOf(annotation) != type)
                && !bean.isEmpty()
                && FallbackResolver.classOf(bean, beans) == type;
    }

    private Declaration declare(Method method, Class<?> type, List<MergedAnnotation<CircuitProtected>> written) {
        checkInterceptable(method, type);
        Delivery delivery = Delivery.of(method, type);
        List<Layer> layers = new ArrayList<>();
        for (MergedAnnotation<CircuitProtected> annotation : written) {
            FallbackResolver fallbacks = new FallbackResolver(method, type, annotation.synthesize(), delivery, beans);
            layers.add(new Layer(
                    name(method, annotation),
                    key(method, annotation),
                    fallbacks.resolve(),
                    annotation.getBoolean("idempotent")));
        }
        return new Declaration(type, method, onType(written), delivery, List.copyOf(layers));
    }

    private String name(Method method, MergedAnnotation<CircuitProtected> annotation) {
        String written = annotation.getString("name");
        try {
            String name = written.isEmpty()
                    ? Annotations.typeOf(annotation).getSimpleName()
                    : beans.getBean(Environment.class).resolveRequiredPlaceholders(written);
            return Checks.name(name);
        } catch (IllegalArgumentException bad) {
            throw Methods.mistake(
                    method, String.valueOf(bad.getMessage()), "Correct the name, or define its placeholder");
        }
    }

    private static @Nullable KeyExpression key(Method method, MergedAnnotation<CircuitProtected> annotation) {
        String text = annotation.getString("key");
        Method annotated = annotation.getSource() instanceof Method source ? source : method;
        return text.isEmpty() ? null : new KeyExpression(text, method, annotated);
    }

    private static void checkInterceptable(Method method, Class<?> type) {
        String barred = Methods.barredBy(method);
        if (!barred.isEmpty()) {
            throw Methods.mistake(
                    method,
                    "the method is " + barred + ", so Spring's proxy cannot intercept it",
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
    public static void findStranded(Collection<Declaration> declared, BiConsumer<Declaration, Method> report) {
        for (Declaration one : declared) {
            one.layers().stream()
                    .flatMap(layer -> layer.fallbacks().unfit().stream())
                    .filter(unfit -> unfit.getDeclaringClass() == one.method().getDeclaringClass())
                    .filter(unfit -> declared.stream()
                            .noneMatch(other -> other.method().equals(unfit) || other.fallsBackOn(unfit)))
                    .forEach(unfit -> report.accept(one, unfit));
        }
    }
}
