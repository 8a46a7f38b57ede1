package dev.circuitbreaker.spring.aop;

import static java.util.Objects.requireNonNull;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.Permit;
import dev.circuitbreaker.spring.reactive.Publishers;
import java.lang.reflect.Method;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;
import org.springframework.core.ReactiveAdapter;
import reactor.core.publisher.Mono;

/**
 * The outcome is how a publisher ends. The method itself runs at each subscription, once it has a permit, so a refusal
 * starts no work even where the method would start some at once.
 *
 * @param adapter the return type's; null for a suspending function with one value
 * @param suspends inside the proxy, Spring turns such a call into a publisher, and expects one back
 */
record ReactiveStyle(@Nullable ReactiveAdapter adapter, boolean suspends) implements CallStyle {
    @Override
    public Object call(MethodInvocation call, CircuitBreaker breaker, Fallbacks fallbacks) {
        // Advice further in may look the invocation up by thread, and this may be another thread by now.
        CircuitBreaker.Call<Publisher<Object>, Throwable> proceed = () -> publisher(
                ExposeInvocationInterceptor.INSTANCE.invoke(((ProxyMethodInvocation) call).invocableClone()),
                call.getMethod(),
                suspends);
        Publishers.Recovery<Object> recovery = new Recovery(this, call, fallbacks);
        Publisher<Object> guarded = adapter != null && adapter.isMultiValue()
                ? Publishers.flux(breaker, proceed, recovery)
                : Publishers.mono(breaker, proceed, Permit::returned, recovery);
        return suspends ? guarded : requireNonNull(adapter).fromPublisher(guarded);
    }

    @SuppressWarnings("unchecked") // Values are only passed on.
    private Publisher<Object> publisher(@Nullable Object result, Method source, boolean converted) {
        if (converted) {
            return (Publisher<Object>) requireNonNull(result);
        }
        return adapter == null ? Mono.justOrEmpty(result) : adapter.toPublisher(CallStyle.present(result, source));
    }

    private record Recovery(ReactiveStyle style, MethodInvocation call, Fallbacks fallbacks)
            implements Publishers.Recovery<Object> {
        @Override
        public Publisher<Object> refused(CircuitBreaker breaker) {
            return answer(breaker, fallbacks.forRefusal(), breaker.refusal());
        }

        @Override
        public Publisher<Object> failed(CircuitBreaker breaker, Throwable thrown, boolean catchAllApplies) {
            return answer(breaker, fallbacks.forThrown(thrown, catchAllApplies), thrown);
        }

        private Publisher<Object> answer(CircuitBreaker breaker, @Nullable Fallback fallback, Throwable cause) {
            if (fallback == null) {
                return Mono.error(cause);
            }
            return Publishers.<Object>answer(
                            breaker,
                            () -> style.publisher(fallback.invoke(call, cause), fallback.method(), fallback.suspends()))
                    .onErrorMap(fresh -> Fallback.attach(fresh, cause));
        }
    }
}
