package dev.circuitbreaker.spring.aop.read;

import dev.circuitbreaker.spring.setup.Library;
import java.lang.reflect.Method;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Flow;
import java.util.concurrent.Future;
import java.util.stream.BaseStream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ReactiveAdapter;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.core.ResolvableType;

/**
 * Internal. How a method delivers its outcome.
 *
 * @param adapter a publisher's; null for a suspending function with one value
 * @param suspends whether it is a Kotlin suspending function
 */
public record Delivery(Kind kind, @Nullable ReactiveAdapter adapter, boolean suspends) {
    /** Types whose outcome comes later, and cannot be observed by us. */
    private static final Set<String> OPAQUE = Set.of(
            "java.util.concurrent.Callable",
            "org.springframework.web.context.request.async.DeferredResult",
            "org.springframework.web.context.request.async.WebAsyncTask");

    private static final Set<String> LAZY = Set.of(
            "java.util.function.Supplier",
            "kotlin.sequences.Sequence",
            "org.springframework.web.servlet.mvc.method.annotation.ResponseBodyEmitter",
            "org.springframework.web.servlet.mvc.method.annotation.SseEmitter",
            "org.springframework.web.servlet.mvc.method.annotation.StreamingResponseBody");

    /** Says whether a result of this type does its work only once it is used. */
    public static boolean comesLater(Class<?> result) {
        return BaseStream.class.isAssignableFrom(result)
                || LAZY.contains(result.getName())
                || OPAQUE.contains(result.getName());
    }

    /** What the method gives back. */
    public enum Kind {
        NOTHING,
        VALUE,
        STAGE,
        PUBLISHER
    }

    public boolean blocks() {
        return kind == Kind.NOTHING || kind == Kind.VALUE;
    }

    public static Delivery of(Method method, Class<?> owner) {
        Class<?> returned = ResolvableType.forMethodReturnType(method, owner).resolve(method.getReturnType());
        ReactiveAdapter adapter = ReactiveAdapterRegistry.getSharedInstance().getAdapter(returned);
        boolean suspends = KotlinDetector.isSuspendingFunction(method);
        if (!suspends && (returned == CompletionStage.class || returned == CompletableFuture.class)) {
            return new Delivery(Kind.STAGE, null, false);
        }
        if (suspends
                || adapter != null
                || Flow.Publisher.class == returned
                || returned.getName().equals("org.reactivestreams.Publisher")) {
            if (!(suspends ? Library.COROUTINES : Library.REACTOR).isPresent()) {
                throw Methods.mistake(
                        method,
                        "its outcome can be seen only through Reactor",
                        "Add " + (suspends ? "kotlinx-coroutines-reactor" : "reactor-core") + " to the application");
            }
            if (suspends) {
                return new Delivery(
                        Kind.PUBLISHER,
                        returned.getName().equals("kotlinx.coroutines.flow.Flow") ? adapter : null,
                        true);
            }
            if (adapter != null && returned.isAssignableFrom(adapter.getReactiveType())) {
                return new Delivery(Kind.PUBLISHER, adapter, false);
            }
        }
        if (adapter != null
                || Future.class.isAssignableFrom(returned)
                || CompletionStage.class.isAssignableFrom(returned)
                || OPAQUE.contains(returned.getName())) {
            throw Methods.mistake(
                    method,
                    "it returns a " + returned.getSimpleName() + ", whose outcome cannot be seen",
                    "Declare it to return CompletableFuture, CompletionStage, Mono or Flux, or protect the method that does the work");
        }
        return new Delivery(returned == void.class ? Kind.NOTHING : Kind.VALUE, null, false);
    }
}
