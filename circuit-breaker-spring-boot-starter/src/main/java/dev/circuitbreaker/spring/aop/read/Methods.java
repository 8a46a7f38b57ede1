package dev.circuitbreaker.spring.aop.read;

import dev.circuitbreaker.spring.setup.SetupException;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.KotlinDetector;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.util.ReflectionUtils;

/** Internal. A class's methods as calls reach them. */
public final class Methods {
    /** A class that listens marks its methods as handlers. */
    private static final Pattern LISTENER = Pattern.compile("(Kafka|Jms|Rabbit|Sqs|Pulsar)(Listener|Handler)");

    private Methods() {}

    /** Says whether it takes a broker's messages. */
    public static boolean isListener(Method method) {
        return annotationsOf(method).stream()
                .anyMatch(it -> LISTENER.matcher(it.getType().getSimpleName()).matches());
    }

    /** Returns the declared and inherited methods, private ones too, with no overridden one and no bridge. */
    public static List<Method> of(Class<?> type) {
        Stream<Method> all = Proxy.isProxyClass(type)
                ? Stream.of(type.getInterfaces()).flatMap(implemented -> Stream.of(implemented.getMethods()))
                : Stream.concat(Stream.of(type.getMethods()), Stream.of(ReflectionUtils.getAllDeclaredMethods(type)));
        return all.filter(ReflectionUtils.USER_DECLARED_METHODS::matches)
                .map(method -> implementation(method, type))
                .distinct()
                .sorted(Comparator.comparing(Method::toString))
                .toList();
    }

    /** A JDK proxy's own methods have lost their generics and parameter names, so its interfaces stand in. */
    public static Method implementation(Method method, Class<?> type) {
        return Proxy.isProxyClass(type) ? method : AopUtils.getMostSpecificMethod(method, type);
    }

    /** Returns the modifiers that keep a proxy from intercepting it, as text. It is empty if there are none. */
    public static String barredBy(Method method) {
        return Modifier.toString(method.getModifiers() & (Modifier.PRIVATE | Modifier.STATIC | Modifier.FINAL));
    }

    /** Says whether an annotation on its type can apply to it. */
    public static boolean isCoverable(Method method) {
        int modifiers = method.getModifiers();
        return Modifier.isPublic(modifiers) && !Modifier.isStatic(modifiers) && !ReflectionUtils.isObjectMethod(method);
    }

    /** Says whether it has this name on the JVM or in its source. */
    static boolean isNamed(Method method, String name) {
        return method.getName().equals(name)
                || (!name.isEmpty() && sourceName(method).equals(name));
    }

    /** Kotlin renames a function that is internal, has a value class in its signature, or has {@code @JvmName}. */
    static String sourceName(Method method) {
        Class<?> owner = method.getDeclaringClass();
        if (!KotlinDetector.isKotlinType(owner)) {
            return method.getName();
        }
        try {
            Object function = Class.forName("kotlin.reflect.jvm.ReflectJvmMapping", true, owner.getClassLoader())
                    .getMethod("getKotlinFunction", Method.class)
                    .invoke(null, method);
            return function == null
                    ? method.getName()
                    : (String) function.getClass().getMethod("getName").invoke(function);
        } catch (ReflectiveOperationException withoutKotlinReflect) {
            return method.getName();
        }
    }

    public static String describe(Method method) {
        return method.getDeclaringClass().getName() + "." + method.getName() + "(" + parameters(method) + ")";
    }

    static String parameters(Method method) {
        return Stream.of(method.getParameterTypes()).map(Class::getSimpleName).collect(Collectors.joining(", "));
    }

    public static SetupException mistake(Method method, String problem, String cure) {
        return new SetupException(at(method, problem), cure + ".");
    }

    /** Makes a sentence of a problem and its place. */
    public static String at(Method method, String problem) {
        return "@CircuitProtected on " + describe(method) + ": " + problem + ".";
    }

    /** Goes by names, since the annotations' libraries are optional. */
    public static boolean hasAny(Method method, String... annotations) {
        return Stream.of(annotations).anyMatch(annotationsOf(method)::isPresent);
    }

    /** Returns its own annotations, and those of what it overrides or extends. */
    public static MergedAnnotations annotationsOf(AnnotatedElement element) {
        return MergedAnnotations.from(element, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY);
    }
}
