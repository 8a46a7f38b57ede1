package dev.circuitbreaker.spring.aop.check;

import dev.circuitbreaker.core.CallTimeoutException;
import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.spring.aop.read.Declarations;
import dev.circuitbreaker.spring.aop.read.Declarations.Declaration;
import dev.circuitbreaker.spring.aop.read.Declarations.Layer;
import dev.circuitbreaker.spring.aop.read.Delivery;
import dev.circuitbreaker.spring.aop.read.Fallback;
import dev.circuitbreaker.spring.aop.read.FallbackAdvice;
import dev.circuitbreaker.spring.aop.read.Methods;
import dev.circuitbreaker.spring.aop.waiting.WaitingMethods;
import dev.circuitbreaker.spring.setup.Warnings;
import java.lang.reflect.Method;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.KotlinDetector;

/** Warns of fallbacks that cannot do their job. */
record FallbackChecks(
        Collection<Declaration> all,
        Declarations declarations,
        Map<Method, WaitingMethods.Declared> waiting,
        Warnings warnings) {
    private static final String THEIRS = "io.github.resilience4j.circuitbreaker.";

    void run() {
        Declarations.findStranded(
                all,
                (declared, unfit) ->
                        warn(declared, unfit, "never runs, as it fits no protected method", "Remove or rename it."));
        for (Declaration declared : all) {
            for (Layer layer : declared.layers()) {
                for (Fallback fallback : layer.fallbacks().all()) {
                    checkAnnotations(declared, layer, fallback);
                    checkProtection(declared, layer, fallback);
                    checkException(declared, layer, fallback);
                }
            }
        }
    }

    /** Other libraries end a call with the JDK's exception, so a fallback that has been moved here may still wait for that. */
    void checkTimeouts(Predicate<String> hasTimeout) {
        for (Declaration declared : all) {
            for (Layer layer : declared.layers()) {
                if (hasTimeout.test(layer.name())
                        && taking(layer, CallTimeoutException.class).isEmpty()) {
                    taking(layer, TimeoutException.class)
                            .ifPresent(
                                    fallback -> warn(
                                            declared,
                                            fallback.method(),
                                            "does not run at this breaker's call-timeout, which is no TimeoutException",
                                            "Take a CallTimeoutException instead, or in a second overload if the method has a timeout of its own."));
                }
            }
        }
    }

    private static Optional<Fallback> taking(Layer layer, Class<?> exception) {
        return layer.fallbacks().all().stream()
                .filter(fallback -> fallback.exception() == exception)
                .findAny();
    }

    private void checkAnnotations(Declaration declared, Layer layer, Fallback fallback) {
        if (FallbackAdvice.of(fallback.method()).isLost()) {
            warn(
                    declared,
                    fallback.method(),
                    "has annotations with no effect, as no proxy can reach it",
                    "Make it a public instance method that is not final (in Kotlin: open).");
        }
        var waits = waiting.get(declared.method());
        if (waits != null && waits.repeats()) {
            if (fallback.equals(layer.fallbacks().forRefusal())) {
                warn(
                        declared,
                        fallback.method(),
                        "answers no refusal or failure, as the method has @CanWait with repeat",
                        "Remove the fallback, or repeat.");
            }
        } else if (Methods.isListener(declared.method())
                && fallback.equals(layer.fallbacks().forRefusal())) {
            warn(
                    declared,
                    fallback.method(),
                    "acknowledges a message that was never processed, if it returns",
                    "Unless it saves the message or throws, remove it and give the listener @CanWait with repeat = true.");
        }
    }

    private void checkProtection(Declaration declared, Layer layer, Fallback fallback) {
        Method method = fallback.method();
        Declaration own = declarations.find(fallback);
        if (declarations.isCircle(declared, fallback)) {
            String result = fallback.bean() == null ? "it runs unprotected" : "a call may never end";
            warn(
                    declared,
                    method,
                    "leads back to it in a circle, so " + result,
                    "End the chain with a fallback that has no fallbackMethod.");
        } else if (own != null
                && fallback.equals(layer.fallbacks().forRefusal())
                && own.layers().stream()
                        .anyMatch(its -> its.breaker().equals(layer.breaker())
                                && (!fallback.isCatchAll() || its.fallbacks().forRefusal() == null))) {
            warn(
                    declared,
                    method,
                    "is under the same breaker, so it is refused when the method is",
                    "Give the fallback another breaker's name, or no annotation.");
        }
    }

    private void checkException(Declaration declared, Layer layer, Fallback fallback) {
        Class<?> taken = fallback.exception();
        Method method = fallback.method();
        if (taken != null && taken.getName().equals(THEIRS + "CallNotPermittedException")) {
            if (!usesBothLibraries(declared, layer)) {
                warn(
                        declared,
                        method,
                        "never runs for this breaker's refusals, as CallNotPermittedException is Resilience4j's",
                        "Take a CircuitBreakerException instead, or in a second overload if the method calls Resilience4j.");
            }
            return;
        }
        // A fallback that is written elsewhere, or shared, may be there for another method.
        String why = whyIdle(declared, layer, fallback);
        if (why != null
                && method.getDeclaringClass() == declared.method().getDeclaringClass()
                && all.stream().filter(other -> other.fallsBackOn(method)).count() == 1) {
            warn(
                    declared,
                    method,
                    "never runs, as " + why,
                    taken == null
                            ? "Remove one of the two."
                            : "Take the exception that the method throws, since causes are not searched, or declare this one if it is thrown.");
        }
    }

    private static boolean usesBothLibraries(Declaration declared, Layer layer) {
        String annotation = THEIRS + "annotation.CircuitBreaker";
        return taking(layer, CircuitBreakerException.class).isPresent()
                || Methods.hasAny(declared.method(), annotation)
                || Methods.annotationsOf(declared.owner()).isPresent(annotation);
    }

    private static @Nullable String whyIdle(Declaration declared, Layer layer, Fallback fallback) {
        Class<?> taken = fallback.exception();
        if (taken == null) {
            return fallback.equals(layer.fallbacks().forRefusal())
                    ? null
                    : "the one for CircuitBreakerException answers every refusal";
        }
        if (declared.delivery().kind() == Delivery.Kind.STAGE
                && (taken == CompletionException.class || taken == ExecutionException.class)) {
            return "a future's exception is taken out of its " + taken.getSimpleName();
        }
        boolean possible = !declared.delivery().blocks()
                || KotlinDetector.isKotlinType(declared.method().getDeclaringClass())
                || Stream.concat(
                                Stream.of(RuntimeException.class, Error.class),
                                Stream.of(declared.method().getExceptionTypes()))
                        .anyMatch(thrown -> thrown.isAssignableFrom(taken) || taken.isAssignableFrom(thrown));
        return possible ? null : "the method does not declare " + taken.getName();
    }

    private void warn(Declaration declared, Method fallback, String problem, String cure) {
        warnings.warn(Methods.at(declared.method(), "fallback " + Methods.describe(fallback) + " " + problem), cure);
    }
}
