package dev.circuitbreaker.spring.aop.invoke;

import static java.util.Objects.requireNonNull;

import dev.circuitbreaker.core.engine.BackgroundRun;
import dev.circuitbreaker.core.engine.Shutdown;
import dev.circuitbreaker.core.util.Checks;
import dev.circuitbreaker.core.util.Nanos;
import dev.circuitbreaker.spring.CanWait;
import dev.circuitbreaker.spring.aop.read.Declarations;
import dev.circuitbreaker.spring.aop.read.Methods;
import dev.circuitbreaker.spring.setup.BareDurations;
import dev.circuitbreaker.spring.setup.SetupException;
import dev.circuitbreaker.spring.setup.Warnings;
import java.lang.reflect.Method;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.support.StaticMethodMatcherPointcutAdvisor;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.util.ClassUtils;

/** Internal. Runs each {@link CanWait} method as background work. Matching a class checks it. */
public final class WaitingAdvisor extends StaticMethodMatcherPointcutAdvisor
        implements ApplicationListener<ContextClosedEvent> {
    private final Declarations declarations;
    private final ApplicationContext context;
    private final Warnings warnings;
    private final Shutdown shutdown = new Shutdown();
    private final Map<Class<?>, Map<Method, BackgroundRun.Work>> byClass = new ConcurrentHashMap<>();

    /** It goes outside nearly all other advice, so that a try has a transaction of its own and a wait has none. */
    public WaitingAdvisor(Declarations declarations, ApplicationContext context, Warnings warnings) {
        this.declarations = declarations;
        this.context = context;
        this.warnings = warnings;
        setOrder(HIGHEST_PRECEDENCE + 100);
        setAdvice((MethodInterceptor) this::invoke);
        setClassFilter(type -> !workOf(type).isEmpty());
    }

    @Override
    public boolean matches(Method method, Class<?> type) {
        return find(method, type) != null;
    }

    private @Nullable Object invoke(MethodInvocation call) throws Throwable {
        BackgroundRun.Work work = requireNonNull(
                find(call.getMethod(), requireNonNull(call.getThis()).getClass()));
        // Each try needs the rest of the chain, and its own copy of the arguments' array.
        return BackgroundRun.<@Nullable Object>run(
                work, () -> ((ProxyMethodInvocation) call).invocableClone().proceed());
    }

    @Override
    public void onApplicationEvent(ContextClosedEvent event) {
        if (event.getApplicationContext() == context) {
            shutdown.begin();
        }
    }

    private BackgroundRun.@Nullable Work find(Method method, Class<?> type) {
        return workOf(type).get(Methods.implementation(method, type));
    }

    private Map<Method, BackgroundRun.Work> workOf(Class<?> beanClass) {
        Class<?> type = ClassUtils.getUserClass(beanClass);
        return declarations.appearIn(type) ? byClass.computeIfAbsent(type, this::read) : Map.of();
    }

    private Map<Method, BackgroundRun.Work> read(Class<?> type) {
        CanWait onType = AnnotatedElementUtils.findMergedAnnotation(type, CanWait.class);
        Map<Method, BackgroundRun.Work> found = new HashMap<>();
        for (Method method : Methods.of(type)) {
            CanWait own = AnnotatedElementUtils.findMergedAnnotation(method, CanWait.class);
            CanWait written = own == null && Methods.isCoverable(method) ? onType : own;
            if (written != null) {
                found.put(method, describe(method, written));
            }
        }
        return Map.copyOf(found);
    }

    private BackgroundRun.Work describe(Method method, CanWait written) {
        String place = "@CanWait on " + method.getDeclaringClass().getName() + "." + method.getName() + ": ";
        String barred = Methods.barredBy(method);
        if (!barred.isEmpty()) {
            throw new SetupException(
                    place + "the method is " + barred + ", so Spring's proxy cannot intercept it.",
                    "Make it a public instance method that is not final (in Kotlin: open).");
        }
        var adapter = ReactiveAdapterRegistry.getSharedInstance().getAdapter(method.getReturnType());
        if (KotlinDetector.isSuspendingFunction(method)
                || (adapter != null && adapter.getDescriptor().isDeferred())) {
            warnings.warn(
                    place + "its work runs after it has returned, and so does not wait.",
                    "Make it a blocking method, or set max-wait for the service.");
        }
        try {
            String text = context.getEnvironment().resolveRequiredPlaceholders(written.value());
            BareDurations.check(place + "its value", text, false);
            Duration wait = Checks.positive("wait", DurationStyle.detectAndParse(text.strip(), ChronoUnit.SECONDS));
            return new BackgroundRun.Work(Nanos.of(wait), written.repeat(), shutdown);
        } catch (IllegalArgumentException bad) {
            throw new SetupException(place + bad.getMessage() + ".", "Give it a duration such as 30s or 4m.", bad);
        }
    }
}
