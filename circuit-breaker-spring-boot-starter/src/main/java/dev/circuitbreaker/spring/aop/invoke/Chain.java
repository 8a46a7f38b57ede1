package dev.circuitbreaker.spring.aop.invoke;

import java.lang.reflect.Method;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Advisor;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AdvisedSupport;
import org.springframework.aop.framework.ReflectiveMethodInvocation;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;

/** Sends a call through advice that is taken from its bean's proxy, in an order of ours. The proxy is not changed. */
final class Chain {
    private final Class<?> type;
    private final Function<List<Advisor>, List<Object>> arrange;
    /** Beans of one class nearly always have the same advisors, so only the last arrangement is kept. */
    private volatile @Nullable Arranged last;

    private record Arranged(List<Advisor> advisors, List<Object> advice) {}

    Chain(Class<?> type, Function<List<Advisor>, List<Object>> arrange) {
        this.type = type;
        this.arrange = arrange;
    }

    static List<Advisor> advisorsOf(ProxyMethodInvocation call) {
        return call.getProxy() instanceof Advised proxy ? List.of(proxy.getAdvisors()) : List.of();
    }

    /** Returns the advice that a proxy with these advisors gives a method, outermost first. */
    static List<Object> adviceFor(List<Advisor> advisors, Method method, Class<?> type) {
        AdvisedSupport proxy = new AdvisedSupport();
        proxy.setPreFiltered(true);
        proxy.addAdvisors(advisors);
        return proxy.getInterceptorsAndDynamicInterceptionAdvice(method, type);
    }

    @Nullable
    Object run(ProxyMethodInvocation origin, MethodInvocation call) throws Throwable {
        List<Advisor> advisors = advisorsOf(origin);
        Arranged known = last;
        if (known == null || !known.advisors.equals(advisors)) {
            known = new Arranged(advisors, arrange.apply(advisors));
            last = known;
        }
        // Aspects look up the current call on the thread.
        return ExposeInvocationInterceptor.INSTANCE.invoke(new Call(origin.getProxy(), call, type, known.advice));
    }

    /** One call, and how far it has come. Its clones, which a retry makes, share that. */
    static final class Call extends ReflectiveMethodInvocation {
        final AtomicBoolean started = new AtomicBoolean();
        final AtomicBoolean fellBack = new AtomicBoolean();

        private Call(Object proxy, MethodInvocation call, Class<?> type, List<Object> advice) {
            super(proxy, call.getThis(), call.getMethod(), call.getArguments(), type, advice);
        }

        @Override
        protected @Nullable Object invokeJoinpoint() throws Throwable {
            started.set(true);
            return super.invokeJoinpoint();
        }
    }
}
