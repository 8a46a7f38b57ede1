package dev.circuitbreaker.spring.aop;

import dev.circuitbreaker.spring.setup.SetupException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.util.ReflectionUtils;

/** A class's methods as calls reach them. */
final class Methods {
    private Methods() {}

    /** Returns the declared and inherited methods, private ones too, with no overridden one and no bridge. */
    static List<Method> of(Class<?> type) {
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
    static Method implementation(Method method, Class<?> type) {
        return Proxy.isProxyClass(type) ? method : AopUtils.getMostSpecificMethod(method, type);
    }

    static String describe(Method method) {
        return method.getDeclaringClass().getName() + "." + method.getName() + "(" + parameters(method) + ")";
    }

    static String parameters(Method method) {
        return Stream.of(method.getParameterTypes()).map(Class::getSimpleName).collect(Collectors.joining(", "));
    }

    static SetupException mistake(Method method, String problem, String cure) {
        return new SetupException(at(method, problem), cure + ".");
    }

    /** Makes a sentence of a problem and its place. */
    static String at(Method method, String problem) {
        return "@CircuitProtected on " + describe(method) + ": " + problem + ".";
    }

    /** Goes by names, since the annotations' libraries are optional. */
    static boolean hasAny(Method method, String... annotations) {
        return Stream.of(annotations)
                .anyMatch(MergedAnnotations.from(method, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY)::isPresent);
    }
}
