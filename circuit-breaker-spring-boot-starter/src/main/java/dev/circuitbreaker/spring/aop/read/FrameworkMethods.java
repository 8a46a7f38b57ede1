package dev.circuitbreaker.spring.aop.read;

import java.io.Closeable;
import java.lang.reflect.Method;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.beans.factory.Aware;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.context.Lifecycle;
import org.springframework.context.Phased;
import org.springframework.context.SmartLifecycle;
import org.springframework.core.Ordered;
import org.springframework.util.ClassUtils;

/** Internal. The methods that a framework calls for ends other than the bean's work. An annotation on a type leaves them out. */
public final class FrameworkMethods {
    private static final String WEB = "org.springframework.web.bind.annotation.";
    private static final List<Class<?>> INTERFACES = List.of(
            AutoCloseable.class,
            Closeable.class,
            DisposableBean.class,
            InitializingBean.class,
            Lifecycle.class,
            Ordered.class,
            Phased.class,
            SmartLifecycle.class,
            SmartInitializingSingleton.class);

    private FrameworkMethods() {}

    public static boolean include(Method method, Class<?> owner) {
        return makesOrEndsABean(method)
                || Methods.hasAny(
                        method,
                        WEB + "ExceptionHandler",
                        WEB + "InitBinder",
                        "org.springframework.messaging.handler.annotation.MessageExceptionHandler",
                        "org.springframework.graphql.data.method.annotation.GraphQlExceptionHandler",
                        "org.springframework.retry.annotation.Recover",
                        "org.springframework.beans.factory.annotation.Autowired",
                        "org.springframework.beans.factory.annotation.Value",
                        "jakarta.annotation.Resource",
                        "jakarta.inject.Inject")
                || (Methods.hasAny(method, WEB + "ModelAttribute")
                        && !Methods.hasAny(
                                method,
                                WEB + "RequestMapping",
                                "org.springframework.web.service.annotation.HttpExchange"))
                || ClassUtils.getAllInterfacesForClassAsSet(owner).stream()
                        .flatMap(implemented -> Stream.of(implemented.getMethods()))
                        .anyMatch(declared -> isFrameworks(declared.getDeclaringClass())
                                && Methods.implementation(declared, owner).equals(method));
    }

    /** Spring calls these on the object itself, or while there is no breaker to ask. */
    public static boolean makesOrEndsABean(Method method) {
        return Methods.hasAny(
                method,
                "jakarta.annotation.PostConstruct",
                "jakarta.annotation.PreDestroy",
                "org.springframework.context.annotation.Bean");
    }

    /** What an application's or a client library's interface adds to one of these is the bean's work. */
    private static boolean isFrameworks(Class<?> type) {
        return INTERFACES.contains(type)
                || (Aware.class.isAssignableFrom(type) && type.getSimpleName().endsWith("Aware"));
    }
}
