package dev.circuitbreaker.spring.aop.check;

import dev.circuitbreaker.spring.aop.read.Annotations;
import dev.circuitbreaker.spring.aop.read.Declarations;
import dev.circuitbreaker.spring.aop.read.Declarations.Declaration;
import dev.circuitbreaker.spring.aop.read.Declarations.Layer;
import dev.circuitbreaker.spring.aop.read.FrameworkMethods;
import dev.circuitbreaker.spring.aop.read.Methods;
import dev.circuitbreaker.spring.setup.Warnings;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.BaseStream;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.core.ResolvableType;

/** Warns of the annotations in one bean class that do less than they seem to. */
record AnnotationChecks(Class<?> type, Declarations declarations, Warnings warnings) {
    private static final Pattern SPEL = Pattern.compile("^#[a-zA-Z]|#\\{|\\+\\s*#\\w|^@\\w+\\.\\w+\\(|^T\\(");
    private static final Set<String> LAZY = Set.of(
            "java.util.function.Supplier",
            "kotlin.sequences.Sequence",
            "org.springframework.web.servlet.mvc.method.annotation.ResponseBodyEmitter",
            "org.springframework.web.servlet.mvc.method.annotation.SseEmitter",
            "org.springframework.web.servlet.mvc.method.annotation.StreamingResponseBody");

    void run() {
        Collection<Declaration> all = declarations.of(type).values();
        for (Declaration declared : all) {
            checkLayers(declared);
            checkMethod(declared.method());
        }
        new FallbackChecks(all, declarations, warnings).run();
        // An abstract type stands for a bean that is not made yet, whose class may differ in these.
        if (!Modifier.isAbstract(type.getModifiers())) {
            checkCoversAMethod(all);
            new SelfCalls(type, all).report(warnings);
        }
    }

    private void checkLayers(Declaration declared) {
        Set<List<String>> seen = new HashSet<>();
        for (Layer layer : declared.layers()) {
            if (SPEL.matcher(layer.name()).find()) {
                warn(
                        declared.method(),
                        "the name '" + layer.name() + "' is not evaluated, so all calls share one breaker of that name",
                        "Give it a fixed name, and put the expression in key.");
            }
            if (!seen.add(layer.breaker())) {
                warn(
                        declared.method(),
                        "it names '" + layer.name() + "' twice, so each call counts twice",
                        "Remove one annotation, or give it another name or key.");
            }
        }
    }

    private void checkMethod(Method method) {
        if (FrameworkMethods.makesOrEndsABean(method)) {
            warn(
                    method,
                    "Spring calls this method to make or destroy a bean, and does so unprotected",
                    "Put the annotation on the method that calls the dependency, in a bean of its own.");
            return;
        }
        ResolvableType returned = ResolvableType.forMethodReturnType(method, type);
        boolean entity = returned.toClass().getName().equals("org.springframework.http.ResponseEntity");
        Class<?> result = (entity ? returned.getGeneric(0) : returned).toClass();
        if (BaseStream.class.isAssignableFrom(result)
                || LAZY.contains(result.getName())
                || (entity && ReactiveAdapterRegistry.getSharedInstance().getAdapter(result) != null)) {
            warn(
                    method,
                    "its " + result.getSimpleName()
                            + " does its work after the call has counted as a success, so failures there are not seen",
                    "Return a finished value such as a List, or a Mono or Flux, or protect the method that does the work.");
        }
    }

    private void checkCoversAMethod(Collection<Declaration> all) {
        Annotations.on(type).findFirst().ifPresent(annotation -> {
            Class<?> annotated = Annotations.typeOf(annotation);
            // An inherited annotation may serve other classes, or name this one as its fallback bean.
            boolean idle = annotated == type
                    ? all.stream().noneMatch(Declaration::onType)
                    : all.isEmpty() && annotation.getString("fallbackBean").isEmpty();
            if (idle) {
                warnings.warn(
                        "@CircuitProtected on " + annotated.getName() + " covers no method of " + type.getName() + ".",
                        "It covers public instance methods that have no annotation of their own, and on an interface only that interface's. Make a method public, or move or remove the annotation.");
            }
        });
    }

    private void warn(Method method, String problem, String cure) {
        warnings.warn(Methods.at(method, problem), cure);
    }
}
