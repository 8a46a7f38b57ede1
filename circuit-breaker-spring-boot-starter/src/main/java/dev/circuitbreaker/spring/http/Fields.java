package dev.circuitbreaker.spring.http;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Field;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.util.ReflectionUtils;
import org.springframework.web.client.RestClient;

/** Reads what a builder has been given, once for each client or retry. The builders have no getters, and nothing is ever written. */
final class Fields {
    static final String INTERCEPTED = "org.springframework.http.client.InterceptingClientHttpRequest";

    private Fields() {}

    static @Nullable Object read(Object owner, String name) {
        Field field = requireNonNull(
                ReflectionUtils.findField(owner.getClass(), name),
                () -> owner.getClass().getName() + " has no " + name
                        + ", so circuit-breaker.http-clients cannot protect it");
        ReflectionUtils.makeAccessible(field);
        return ReflectionUtils.getField(field, owner);
    }

    static final class Hints implements RuntimeHintsRegistrar {
        @Override
        public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
            String client = "org.springframework.web.client.DefaultRestClient";
            hints.reflection()
                    .registerTypeIfPresent(
                            loader,
                            INTERCEPTED,
                            type -> type.withField("requestFactory").withField("interceptors"))
                    .registerTypeIfPresent(loader, client, type -> type.withField("clientRequestFactory"))
                    .registerTypeIfPresent(
                            loader,
                            client + "Builder",
                            type -> type.withField("requestFactory").withField("interceptors"))
                    .registerTypeIfPresent(
                            loader,
                            "org.apache.hc.client5.http.impl.classic.HttpClientBuilder",
                            type -> type.withField("retryStrategy"));
            for (Class<?> type : List.of(RestClient.class, RestClient.Builder.class)) {
                hints.proxies().registerJdkProxy(type);
                hints.reflection().registerType(type, MemberCategory.INVOKE_PUBLIC_METHODS);
            }
        }
    }
}
