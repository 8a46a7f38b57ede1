package dev.circuitbreaker.spring.aop.invoke;

import dev.circuitbreaker.core.engine.Body;
import dev.circuitbreaker.core.engine.Cause;
import dev.circuitbreaker.core.engine.Ending;
import dev.circuitbreaker.core.engine.Operation;
import dev.circuitbreaker.spring.aop.read.Fallback;
import dev.circuitbreaker.spring.aop.read.Fallbacks;
import io.micrometer.observation.ObservationRegistry;
import java.lang.reflect.Method;
import java.util.Map;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.support.AopUtils;

/** One call of a protected method, as the engine runs it: the rest of the proxy's chain, and the choice of a fallback. */
record MethodCall<R extends @Nullable Object>(Site<R> site, MethodInvocation invocation) implements Operation<R> {
    /**
     * What all calls through one annotation share.
     *
     * @param advised the advice of those fallbacks that have some
     * @param observations where each call is an observation, if it is one
     * @param runsAgain whether this annotation or another on the method may make several tries
     */
    record Site<R extends @Nullable Object>(
            CallStyle<R> style,
            Fallbacks fallbacks,
            Map<Fallback, Chain> advised,
            @Nullable ObservationRegistry observations,
            boolean idempotent,
            boolean runsAgain) {}

    @Override
    public R call() throws Throwable {
        return site.style.proceed(
                site.runsAgain ? new Invocation(invocation, () -> Invocation.proceedAgain(invocation)) : invocation);
    }

    @Override
    public boolean isIdempotent() {
        return site.idempotent;
    }

    @Override
    public boolean calls(Method method) {
        return invocation.getMethod().equals(method);
    }

    @Override
    public Ending endingOf(@Nullable Object value) {
        return site.style.isVoid() ? Ending.Known.SUCCEEDED : new Ending.Returned(value);
    }

    @Override
    public @Nullable Body<R> fallbackFor(Throwable thrown, Cause cause) {
        Chain.Call chained = Invocation.originOf(invocation) instanceof Chain.Call ours ? ours : null;
        Fallbacks.Choice choice = site.fallbacks.choose(thrown, cause, chained != null && !chained.started.get());
        if (choice == null) {
            return null;
        }
        if (chained != null) {
            chained.fellBack.set(true);
        }
        return () -> site.style.answerOf(choice.fallback(), run(choice.fallback(), choice.exception()));
    }

    private @Nullable Object run(Fallback fallback, Throwable cause) throws Throwable {
        Method method = fallback.method();
        Object[] values = fallback.argumentsFrom(invocation.getArguments(), cause);
        Object target =
                fallback.bean() == null ? invocation.getThis() : fallback.bean().get();
        Invocation call = new Invocation(
                invocation,
                target,
                method,
                values,
                () -> AopUtils.invokeJoinpointUsingReflection(target, method, values));
        Chain advice = site.advised.get(fallback);
        return advice == null ? call.proceed() : advice.run((ProxyMethodInvocation) Invocation.originOf(call), call);
    }
}
