package dev.circuitbreaker.spring.aop;

import static java.util.Objects.requireNonNull;

import dev.circuitbreaker.spring.CircuitProtected;
import java.lang.annotation.Annotation;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Finds the {@link CircuitProtected} that is nearest to a method. */
final class Annotations {
    private final Map<Class<?>, Boolean> mentions = new ConcurrentHashMap<>();
    private final Map<Class<?>, Boolean> carriers = new ConcurrentHashMap<>();

    /** A quick test, since every bean gets it and few pass: one look at each class of the hierarchy, remembered. */
    boolean appearIn(@Nullable Class<?> type) {
        if (type == null || !AnnotationUtils.isCandidateClass(type, CircuitProtected.class)) {
            return false;
        }
        Boolean known = mentions.get(type);
        if (known == null) {
            known = scan(type);
            mentions.put(type, known);
        }
        return known;
    }

    private boolean scan(Class<?> type) {
        if (isOn(type) || appearIn(type.getSuperclass())) {
            return true;
        }
        for (Class<?> implemented : type.getInterfaces()) {
            if (appearIn(implemented)) {
                return true;
            }
        }
        try {
            for (Method method : type.getDeclaredMethods()) {
                if (isOn(method)) {
                    return true;
                }
            }
            return false;
        } catch (LinkageError absent) {
            // Its signatures name a class that is missing. Spring cannot proxy it, and it is no business of ours.
            return false;
        }
    }

    private boolean isOn(AnnotatedElement element) {
        for (Annotation annotation : element.getDeclaredAnnotations()) {
            if (carriers.computeIfAbsent(annotation.annotationType(), Annotations::carries)) {
                return true;
            }
        }
        return false;
    }

    private static boolean carries(Class<?> type) {
        return type == CircuitProtected.class || MergedAnnotations.from(type).isPresent(CircuitProtected.class);
    }

    /** Returns the annotation on the method or on one that it overrides, else on the nearest type that covers it. */
    static Optional<MergedAnnotation<CircuitProtected>> nearest(Method method, Class<?> owner) {
        Stream<MergedAnnotation<CircuitProtected>> onMethod = Stream.of(
                        method, ClassUtils.getInterfaceMethodIfPossible(method, owner))
                .flatMap(Annotations::on);
        return Stream.concat(onMethod, on(owner).filter(found -> covers(typeOf(found), method, owner)))
                .findFirst();
    }

    static Class<?> typeOf(MergedAnnotation<?> annotation) {
        Object source = requireNonNull(annotation.getSource());
        return source instanceof Method method ? method.getDeclaringClass() : (Class<?>) source;
    }

    private static Stream<MergedAnnotation<CircuitProtected>> on(AnnotatedElement element) {
        return MergedAnnotations.from(element, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY).stream(
                CircuitProtected.class);
    }

    private static boolean covers(Class<?> annotated, Method method, Class<?> owner) {
        int modifiers = method.getModifiers();
        if (!Modifier.isPublic(modifiers) || Modifier.isStatic(modifiers) || ReflectionUtils.isObjectMethod(method)) {
            return false;
        }
        return !annotated.isInterface()
                || Stream.of(annotated.getMethods())
                        .anyMatch(declared ->
                                Methods.implementation(declared, owner).equals(method));
    }
}
