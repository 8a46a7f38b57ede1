package dev.circuitbreaker.spring.aop.invoke;

import dev.circuitbreaker.spring.aop.read.Declarations.Declaration;
import dev.circuitbreaker.spring.aop.read.Methods;
import java.util.ArrayList;
import java.util.List;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.interceptor.CacheInterceptor;
import org.springframework.validation.beanvalidation.MethodValidationInterceptor;

/**
 * Puts the breaker in its place among the advice that Spring has put inside it. Checking the arguments and looking in a
 * cache say nothing of the dependency, so they come first. Everything else stays inside, in its order.
 *
 * @param ordered whether the application has chosen the breaker's order, which then holds for caching too
 */
record Placement(Declaration declared, boolean ordered) {
    private static final String TRANSACTIONS = "org.springframework.transaction";

    /** Says whether the advice needs a {@link Chain}: to be moved, or to tell whether a transaction could begin. */
    static boolean matters(Object advice) {
        return advice instanceof MethodValidationInterceptor
                || advice instanceof CacheInterceptor
                || isFrom(TRANSACTIONS, advice.getClass());
    }

    List<Object> arrange(MethodInterceptor breaker, List<Object> within) {
        List<Object> ahead = new ArrayList<>();
        List<Object> inside = new ArrayList<>();
        for (Object advice : within) {
            if (advice instanceof MethodValidationInterceptor validator) {
                // A constraint on the result judges the dependency.
                if (Methods.hasAny(declared.method(), "jakarta.validation.Constraint", "jakarta.validation.Valid")) {
                    ahead.add(0, (MethodInterceptor) call -> argumentsOnly(validator, call));
                    inside.add(validator);
                } else {
                    ahead.add(0, validator);
                }
            } else if (advice instanceof CacheInterceptor cache && !ordered && inside.isEmpty()) {
                ahead.add(
                        declared.fallbacks().isEmpty()
                                ? cache
                                : new CacheFirst(cache, CallStyle.of(declared.delivery()), true));
            } else {
                if (advice instanceof CacheInterceptor cache && !ordered && hitMaySkip(inside)) {
                    ahead.add(new CacheFirst(cache, CallStyle.of(declared.delivery()), false));
                }
                inside.add(advice);
            }
        }
        ahead.add(breaker);
        ahead.addAll(inside);
        return ahead;
    }

    /** A hit needs no transaction and no retry. Any other advice outside the cache may decide who gets which entry. */
    private boolean hitMaySkip(List<Object> outside) {
        return Methods.hasAny(declared.method(), Cacheable.class.getName())
                && outside.stream()
                        .map(Object::getClass)
                        .allMatch(type -> isFrom(TRANSACTIONS, type) || isFrom("org.springframework.retry", type));
    }

    private static boolean isFrom(String library, @Nullable Class<?> type) {
        return type != null && (type.getName().startsWith(library) || isFrom(library, type.getSuperclass()));
    }

    private static @Nullable Object argumentsOnly(MethodInterceptor validator, MethodInvocation call) throws Throwable {
        try {
            // The validator replaces reactive arguments, which it is to do only once.
            validator.invoke(new Invocation(
                    call, call.getThis(), call.getMethod(), call.getArguments().clone(), () -> {
                        throw new Detour(null, null);
                    }));
        } catch (Detour expected) {
            // The validator got as far as making the call.
        }
        return call.proceed();
    }
}
