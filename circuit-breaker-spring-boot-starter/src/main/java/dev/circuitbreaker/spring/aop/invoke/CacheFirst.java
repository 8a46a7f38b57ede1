package dev.circuitbreaker.spring.aop.invoke;

import dev.circuitbreaker.core.util.Causes;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/**
 * Runs the cache's advice ahead of the breaker. A fallback's value passes it as a {@link Detour}, and so is not stored.
 *
 * @param stores false if this only looks for a hit, as the cache's advice has to stay inside a transaction or a retry
 */
record CacheFirst(MethodInterceptor cache, CallStyle<?> style, boolean stores) implements MethodInterceptor {
    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        Chain.Call call = (Chain.Call) invocation;
        Invocation.Step rest = () -> call.invocableClone().proceed();
        Invocation.Step miss = stores ? () -> style.withheld(rest.call(), call) : CacheFirst::leave;
        CallStyle.Recovery recovery = thrown -> {
            if (Causes.of(thrown).filter(Detour.class::isInstance).findFirst().orElse(null) instanceof Detour detour) {
                // With sync = true, callers share a load. One caller's fallback is no answer for another.
                return detour.call == call ? detour.result : rest.call();
            }
            throw thrown;
        };
        try {
            return style.recovered(cache.invoke(new Invocation(call, miss)), recovery);
        } catch (Throwable thrown) {
            return recovery.from(thrown);
        }
    }

    /** It throws whatever the style, since a cache would share a failed future with other callers. */
    @SuppressWarnings("DoNotCallSuggester") // It stands in for a load.
    private static Object leave() throws Detour {
        throw new Detour(null, null);
    }
}
