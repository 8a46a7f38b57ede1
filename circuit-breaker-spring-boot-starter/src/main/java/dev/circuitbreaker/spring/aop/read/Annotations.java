package dev.circuitbreaker.spring.aop.read;

import static java.util.Objects.requireNonNull;

import dev.circuitbreaker.spring.CanWait;
import dev.circuitbreaker.spring.CircuitProtected;
import java.lang.annotation.Annotation;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.util.ClassUtils;

/** Internal. Finds the {@link CircuitProtected} annotations that are nearest to a method. */
public final class Annotations {
    private final Map<Class<?>, Boolean> mentions = new ConcurrentHashMap<>();
    private final Map<Class<?>, Boolean> carriers = new ConcurrentHashMap<>();

    /**
     * Says whether a class may have {@link CircuitProtected} or {@link CanWait} anywhere. Every bean gets this test and few
     * pass, so it takes one look at each class of the hierarchy, and remembers it.
     */
    public boolean appearIn(@Nullable Class<?> type) {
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
        MergedAnnotations meta = MergedAnnotations.from(type);
        return List.of(CircuitProtected.class, CircuitProtected.List.class, CanWait.class)
                        .contains(type)
                || meta.isPresent(CircuitProtected.class)
                || meta.isPresent(CanWait.class);
    }

    /**
     * Returns the annotations on the method or on one that it overrides, else on the nearest type that covers it. They
     * are all from one place, in the order written.
     */
    static List<MergedAnnotation<CircuitProtected>> nearest(Method method, Class<?> owner) {
        return Stream.of(
                        on(method),
                        on(ClassUtils.getInterfaceMethodIfPossible(method, owner)),
                        on(owner).filter(found -> covers(typeOf(found), method, owner)))
                .map(Stream::toList)
                .filter(found -> !found.isEmpty())
                .findFirst()
                .map(Annotations::besideFirst)
                .orElse(List.of());
    }

    private static List<MergedAnnotation<CircuitProtected>> besideFirst(
            List<MergedAnnotation<CircuitProtected>> found) {
        MergedAnnotation<?> first = found.get(0);
        AnnotatedElement place = (AnnotatedElement) requireNonNull(first.getSource());
        List<Class<?>> written = Stream.of(place.getDeclaredAnnotations())
                .<Class<?>>map(it -> it instanceof CircuitProtected.List ? CircuitProtected.class : it.annotationType())
                .toList();
        return found.stream()
                .filter(it -> it.getAggregateIndex() == first.getAggregateIndex() && place.equals(it.getSource()))
                .sorted(Comparator.comparingInt(
                        it -> written.indexOf(it.getRoot().getType())))
                .toList();
    }

    public static Class<?> typeOf(MergedAnnotation<?> annotation) {
        Object source = requireNonNull(annotation.getSource());
        return source instanceof Method method ? method.getDeclaringClass() : (Class<?>) source;
    }

    public static Stream<MergedAnnotation<CircuitProtected>> on(AnnotatedElement element) {
        return Methods.annotationsOf(element).stream(CircuitProtected.class);
    }

    private static boolean covers(Class<?> annotated, Method method, Class<?> owner) {
        if (!Methods.isCoverable(method)) {
            return false;
        }
        return !annotated.isInterface()
                || Stream.of(annotated.getMethods())
                        .anyMatch(declared ->
                                Methods.implementation(declared, owner).equals(method));
    }
}
