package dev.circuitbreaker.spring.aop.check;

import static java.util.Objects.requireNonNull;

import dev.circuitbreaker.spring.aop.read.Annotations;
import dev.circuitbreaker.spring.aop.read.Declarations;
import dev.circuitbreaker.spring.aop.read.Declarations.Declaration;
import dev.circuitbreaker.spring.aop.read.Declarations.Layer;
import dev.circuitbreaker.spring.aop.read.Delivery;
import dev.circuitbreaker.spring.aop.read.FrameworkMethods;
import dev.circuitbreaker.spring.aop.read.Methods;
import dev.circuitbreaker.spring.aop.waiting.WaitingMethods;
import dev.circuitbreaker.spring.setup.Warnings;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.core.ResolvableType;
import org.springframework.util.ReflectionUtils;

/** Warns of the annotations in one bean class that do less than they seem to. */
record AnnotationChecks(
        Class<?> type, Declarations declarations, Map<Method, WaitingMethods.Declared> waiting, Warnings warnings) {
    private static final Pattern SPEL = Pattern.compile("^#[a-zA-Z]|#\\{|\\+\\s*#\\w|^@\\w+\\.\\w+\\(|^T\\(");

    void run() {
        Collection<Declaration> all = declarations.of(type).values();
        for (Declaration declared : all) {
            checkLayers(declared);
            checkMethod(declared.method());
        }
        new FallbackChecks(all, declarations, waiting, warnings).run();
        // An abstract type stands for a bean that is not made yet, whose class may differ in these.
        if (!Modifier.isAbstract(type.getModifiers())) {
            checkCoversAMethod(all);
            SelfCalls.find(type, declarations.of(type).keySet(), this::checkSelfCall);
            SelfCalls.find(type, waiting.keySet(), this::checkWaitingSelfCall);
        }
    }

    private void checkSelfCall(Method caller, Method called) {
        Declaration callee = requireNonNull(declarations.of(type).get(called));
        Set<String> under = new HashSet<>();
        boolean isFallback = false;
        for (Declaration one : declarations.of(type).values()) {
            isFallback |= one.fallsBackOn(caller);
            if (one.method().equals(caller) || one.fallsBackOn(caller)) {
                under.addAll(one.names());
            }
        }
        // What a type's annotation leaves out on purpose may use the getters that it happens to cover.
        boolean leftOut =
                isFallback || ReflectionUtils.isObjectMethod(caller) || FrameworkMethods.include(caller, type);
        if (!under.containsAll(callee.names()) && !(callee.onType() && leftOut)) {
            warn(
                    called,
                    type.getName() + "." + caller.getName()
                            + " calls it through 'this', and that call is not protected",
                    "Move the method to another bean, call it through the bean's own proxy (inject that with @Lazy), or give the caller the same annotation.");
        }
    }

    private void checkWaitingSelfCall(Method caller, Method called) {
        var inner = requireNonNull(waiting.get(called));
        var outer = waiting.get(caller);
        if (!inner.onType() && (outer == null || (inner.repeats() && !outer.repeats()))) {
            throw WaitingMethods.mistake(
                    called,
                    caller.getName() + " calls it through 'this', which passes no proxy",
                    "Move the method to another bean, or call it through the bean's own proxy (inject that with @Lazy)");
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
                        "it names '" + layer.name() + "' twice, and the second protects nothing more",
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
        if (Delivery.comesLater(result)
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
