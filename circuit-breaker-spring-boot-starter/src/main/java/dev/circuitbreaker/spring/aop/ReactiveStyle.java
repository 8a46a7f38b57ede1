package dev.circuitbreaker.spring.aop;

import static java.util.Objects.requireNonNull;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.spring.reactive.PublisherCall;
import java.lang.reflect.Method;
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
    public Caller with(Fallbacks fallbacks) {
        var handler = fallbacks.handler(
                (answer, fallback) -> publisher(answer, fallback.method(), fallback.suspends()), false);
        return (breaker, call) -> {
            // Advice further in may look the invocation up by thread, and this may be another thread by now.
            CircuitBreaker.Call<Publisher<Object>, Throwable> proceed = () -> publisher(
                    call instanceof ProxyMethodInvocation chain
                            ? ExposeInvocationInterceptor.INSTANCE.invoke(chain.invocableClone())
                            : call.proceed(),
                    call.getMethod(),
                    suspends);
            Publisher<Object> guarded = adapter != null && adapter.isMultiValue()
                    ? PublisherCall.flux(breaker, proceed, handler, call)
                    : PublisherCall.mono(breaker, proceed, handler, call);
            return suspends ? guarded : requireNonNull(adapter).fromPublisher(guarded);
        };
    }

    @SuppressWarnings("unchecked") // Values are only passed on.
    private Publisher<Object> publisher(@Nullable Object result, Method source, boolean converted) {
        if (converted) {
            return (Publisher<Object>) requireNonNull(result);
        }
        return adapter == null ? Mono.justOrEmpty(result) : adapter.toPublisher(CallStyle.present(result, source));
    }
}
