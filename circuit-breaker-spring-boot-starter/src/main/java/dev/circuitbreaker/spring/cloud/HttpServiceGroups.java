package dev.circuitbreaker.spring.cloud;

import static java.util.Objects.requireNonNull;

import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.context.ApplicationContext;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * On Boot 4, Spring Cloud wraps every {@code @ImportHttpServices} group as soon as there is a factory. Where that factory
 * is ours, this shows its configurers only the groups that asked. The types are newer than those compiled against.
 */
record HttpServiceGroups(ApplicationContext context) implements BeanPostProcessor {
    private static final String CLOUD = "org.springframework.cloud.client.circuitbreaker.httpservice.";
    private static final String BLOCKING = CLOUD + "CircuitBreakerRestClientHttpServiceGroupConfigurer";
    private static final String REACTIVE = CLOUD + "CircuitBreakerWebClientHttpServiceGroupConfigurer";
    private static final String FALLBACK = CLOUD + "HttpServiceFallback";
    private static final String GROUP = "org.springframework.web.service.registry.HttpServiceGroup";
    private static final String GROUPS = GROUP + "Configurer$Groups";

    @Override
    public Object postProcessAfterInitialization(Object bean, String beanName) {
        Class<?> type = bean.getClass();
        boolean reactive = type.getName().equals(REACTIVE);
        if (!(reactive || type.getName().equals(BLOCKING))
                || !(context.containsBean("circuitProtectedCloudFactory")
                        || (reactive && context.containsBean("circuitProtectedReactiveCloudFactory")))) {
            return bean;
        }
        Predicate<Object> wanted = group -> admit(group, reactive);
        return Proxy.newProxyInstance(type.getClassLoader(), type.getInterfaces(), (proxy, method, arguments) -> {
            if (method.getName().equals("configureGroups")) {
                arguments[0] =
                        call(ClassUtils.getMethod(load(GROUPS), "filter", Predicate.class), arguments[0], wanted);
            }
            return AopUtils.invokeJoinpointUsingReflection(bean, method, arguments);
        });
    }

    private boolean admit(Object group, boolean reactive) {
        CloudBreakers breakers = context.getBean(CloudBreakers.class);
        String name = (String) call(ClassUtils.getMethod(load(GROUP), "name"), group);
        Set<?> services = (Set<?>) call(ClassUtils.getMethod(load(GROUP), "httpServiceTypes"), group);
        // Spring Cloud gives a WebClient group a second id, for its methods that return a publisher.
        if (reactive) {
            breakers.alias(name + "-reactive", name);
        }
        String key = "spring.cloud.circuitbreaker." + (reactive ? "reactive-" : "") + "http-services.enabled";
        boolean asked = breakers.isConfigured(name) || context.getEnvironment().containsProperty(key);
        return (asked && breakers.enabled()) || hasFallback(name, services);
    }

    private boolean hasFallback(String group, Set<?> services) {
        Class<? extends Annotation> fallback = load(FALLBACK).asSubclass(Annotation.class);
        return Stream.of(context.getBeanDefinitionNames())
                .map(name -> context.getType(name, false))
                .filter(Objects::nonNull)
                .flatMap(type ->
                        MergedAnnotations.from(type, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY).stream(fallback))
                .anyMatch(declared -> covers(declared, group, services));
    }

    private static boolean covers(MergedAnnotation<?> fallback, String group, Set<?> services) {
        List<Class<?>> types = List.of(fallback.getClassArray("service"));
        return fallback.getString("group").isBlank()
                ? types.isEmpty()
                        || services.stream()
                                .anyMatch(service ->
                                        types.stream().anyMatch(type -> type.isAssignableFrom((Class<?>) service)))
                : fallback.getString("group").equals(group);
    }

    private Class<?> load(String name) {
        return ClassUtils.resolveClassName(name, context.getClassLoader());
    }

    private static Object call(Method method, Object target, Object... arguments) {
        return requireNonNull(ReflectionUtils.invokeMethod(method, target, arguments));
    }

    static final class Hints implements RuntimeHintsRegistrar {
        @Override
        public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
            for (String type : List.of(GROUP, GROUPS, GROUP + "Configurer", FALLBACK)) {
                hints.reflection().registerTypeIfPresent(loader, type, MemberCategory.INVOKE_PUBLIC_METHODS);
            }
            Stream.of(BLOCKING, REACTIVE)
                    .filter(type -> ClassUtils.isPresent(type, loader))
                    .forEach(type -> hints.proxies()
                            .registerJdkProxy(
                                    ClassUtils.resolveClassName(type, loader).getInterfaces()));
        }
    }
}
