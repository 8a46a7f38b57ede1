package dev.circuitbreaker.spring.http;

import static java.util.Objects.requireNonNull;

import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.core.engine.Gate;
import dev.circuitbreaker.spring.setup.Library;
import dev.circuitbreaker.spring.setup.Warnings;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.http.StreamingHttpOutputMessage;
import org.springframework.http.client.ClientHttpRequest;
import org.springframework.http.client.ClientHttpRequestFactory;
import org.springframework.http.client.ClientHttpRequestInitializer;
import org.springframework.http.client.ClientHttpRequestInterceptor;
import org.springframework.http.client.InterceptingClientHttpRequestFactory;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestTemplate;

/** Puts the guards on {@code RestClient} and {@code RestTemplate}, and keeps them there whatever the application sets later. */
record RestClients(HostBreakers breakers) {
    private static final Warnings WARNINGS = new Warnings(false);

    /** Returns a builder that adds the guards last, when it builds. The application's own builder never has them. */
    RestClient.Builder guarded(RestClient.Builder own) {
        return proxy(RestClient.Builder.class, (self, method, arguments) -> switch (method.getName()) {
            case "build" -> build(own);
            // Boot's test support looks its mock server up by the builder.
            case "equals" -> self == arguments[0] || own == arguments[0];
            case "clone" -> guarded(own.clone());
            default -> {
                Object result = invoke(own, method, arguments);
                yield result == own ? self : result;
            }
        });
    }

    private RestClient build(RestClient.Builder own) {
        RestClient.Builder copy = own.clone();
        RestClient.Builder before = own.clone();
        addTo(copy);
        if (Fields.read(copy, "interceptors") != null) {
            copy.requestInterceptors(all -> all.add(0, new GuardInterceptor(breakers, () -> all)));
        }
        RestClient client = copy.build();
        return proxy(RestClient.class, (self, method, arguments) -> switch (method.getName()) {
            case "mutate" -> guarded(before.clone());
            case "equals" -> self == arguments[0];
            default -> invoke(client, method, arguments);
        });
    }

    /** For a builder that is no bean, which Boot only lets us change. */
    void customize(RestClient.Builder builder) {
        if (Proxy.isProxyClass(builder.getClass())) {
            return;
        }
        addTo(builder);
        builder.requestInitializer(request -> {
            request.getAttributes().put(GuardedFactory.ASKED_FOR, request.getURI());
            if (request instanceof StreamingHttpOutputMessage && !(request instanceof GuardedFactory.Request)) {
                WARNINGS.warn(
                        "A RestClient is not protected: its builder is no bean, and was given a request factory after Boot had configured it.",
                        "Inject a RestClient.Builder, or set the factory first.");
            }
        });
    }

    private void addTo(RestClient.Builder builder) {
        // Only a client knows which factory Spring chooses where none was given.
        var given = (ClientHttpRequestFactory) Fields.read(builder, "requestFactory");
        var factory = given != null
                ? given
                : (ClientHttpRequestFactory) requireNonNull(Fields.read(builder.build(), "clientRequestFactory"));
        if (given == null && Library.APACHE.isPresent()) {
            ApacheRetries.fitDefault(factory);
        }
        builder.requestFactory(GuardedFactory.around(factory, breakers));
    }

    void addTo(RestTemplate template) {
        synchronized (template) {
            keep(template);
            guardFactory(template, breakers);
        }
    }

    /** A template can be changed at any time, so each request first looks that the guards are still in place. */
    void keep(RestTemplate template) {
        synchronized (template) {
            if (template.getClientHttpRequestInitializers().stream().noneMatch(Keeper.class::isInstance)) {
                Keeper keeper = new Keeper(template, new GuardInterceptor(breakers, template::getInterceptors));
                template.getClientHttpRequestInitializers().add(keeper);
            }
        }
    }

    private static boolean guardFactory(RestTemplate template, HostBreakers breakers) {
        ClientHttpRequestFactory factory = template.getRequestFactory();
        if (GuardedFactory.isIn(factory)) {
            return false;
        }
        template.setRequestFactory(GuardedFactory.around(
                factory instanceof InterceptingClientHttpRequestFactory outer
                                && !template.getInterceptors().isEmpty()
                        ? outer.getDelegate()
                        : factory,
                breakers));
        return true;
    }

    private record Keeper(RestTemplate template, GuardInterceptor guard) implements ClientHttpRequestInitializer {
        @Override
        public void initialize(ClientHttpRequest request) {
            boolean unguarded;
            synchronized (template) {
                List<ClientHttpRequestInterceptor> all = template.getInterceptors();
                // The request has this very list, and has not begun on it.
                if (!all.isEmpty() && all.get(0) != guard) {
                    all.removeIf(GuardInterceptor.class::isInstance);
                    all.add(0, guard);
                }
                unguarded = guardFactory(template, guard.breakers()) && all.isEmpty();
            }
            // This one request was made by a new factory. It cannot be counted, but it can be refused.
            Gate gate = unguarded ? Gate.of(guard.breakers().of(request.getURI(), false)) : null;
            CircuitBreakerException refusal = gate == null ? null : gate.wouldThrow();
            if (refusal != null) {
                throw refusal;
            }
        }
    }

    private static <T> T proxy(Class<T> type, InvocationHandler handler) {
        return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
    }

    private static @Nullable Object invoke(Object target, Method method, Object @Nullable [] arguments)
            throws Throwable {
        try {
            return method.invoke(target, arguments);
        } catch (InvocationTargetException wrapper) {
            throw wrapper.getTargetException();
        }
    }
}
