package dev.circuitbreaker.spring.aop.read;

import java.lang.reflect.Method;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.aop.Advisor;
import org.springframework.aop.aspectj.AbstractAspectJAdvice;

/**
 * Internal. Tells the advice that a fallback's own annotations ask for from that which its class does. Pointcuts do not say why they
 * match, so advice counts if the method has an annotation of the same library. An application's own annotation may be served
 * from anywhere, and may guard the method, so it brings in all advice but Spring's for other ends.
 */
public record FallbackAdvice(Set<String> libraries, boolean reachable) {
    private static final String SPRING = "org.springframework.";
    private static final Map<String, String> STANDARDS = Map.of(
            "jakarta.transaction", SPRING + "transaction",
            "jakarta.annotation.security", SPRING + "security",
            "javax.cache.annotation", SPRING + "cache");

    private static final Pattern KNOWN =
            Pattern.compile("java|jakarta|kotlin|org\\.(springframework|jspecify)|dev\\.circuitbreaker\\.spring");

    public static FallbackAdvice of(Method method) {
        return new FallbackAdvice(
                Methods.annotationsOf(method).stream()
                        .map(annotation -> libraryOf(annotation.getType()))
                        .collect(Collectors.toSet()),
                Methods.barredBy(method).isEmpty());
    }

    public boolean includes(Advisor advisor) {
        Object advice = advisor.getAdvice();
        String library = libraryOf(
                advice instanceof AbstractAspectJAdvice aspect
                        ? aspect.getAspectJAdviceMethod().getDeclaringClass()
                        : advice.getClass());
        boolean mayServeOwn = !library.startsWith(SPRING) || library.equals(SPRING + "security");
        return libraries.contains(library)
                || (mayServeOwn
                        && libraries.stream().anyMatch(it -> !KNOWN.matcher(it).lookingAt()));
    }

    /** Says whether it has one of Spring's annotations that need a proxy, where no proxy can reach. */
    public boolean isLost() {
        return !reachable
                && Stream.of("transaction", "cache", "scheduling", "security", "retry", "resilience")
                        .anyMatch(library -> libraries.contains(SPRING + library));
    }

    private static String libraryOf(Class<?> type) {
        String library =
                Stream.of(type.getPackageName().split("\\.", -1)).limit(3).collect(Collectors.joining("."));
        return STANDARDS.getOrDefault(library, library);
    }
}
