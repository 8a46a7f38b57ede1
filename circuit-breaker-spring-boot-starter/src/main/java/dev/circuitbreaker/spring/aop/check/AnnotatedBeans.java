package dev.circuitbreaker.spring.aop.check;

import dev.circuitbreaker.spring.aop.invoke.ProtectionAdvisor;
import dev.circuitbreaker.spring.aop.read.Declarations;
import dev.circuitbreaker.spring.aop.read.Declarations.Declaration;
import dev.circuitbreaker.spring.aop.read.Methods;
import dev.circuitbreaker.spring.aop.waiting.WaitingAdvisor;
import dev.circuitbreaker.spring.aop.waiting.WaitingMethods;
import dev.circuitbreaker.spring.setup.Warnings;
import java.lang.reflect.Method;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.aopalliance.aop.Advice;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Advisor;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopInfrastructureBean;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.framework.autoproxy.AutoProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.ClassUtils;

/** Internal. Checks the application's beans for annotations that would have no effect. */
public final class AnnotatedBeans implements BeanPostProcessor {
    private static final List<Class<?>> EARLY = List.of(
            BeanPostProcessor.class,
            BeanFactoryPostProcessor.class,
            Advisor.class,
            Advice.class,
            AopInfrastructureBean.class);

    private final Declarations declarations;
    private final WaitingMethods waiting;
    private final ConfigurableListableBeanFactory beans;
    private final Warnings warnings;
    private final Set<Class<?>> checked = ConcurrentHashMap.newKeySet();

    public AnnotatedBeans(
            Declarations declarations,
            WaitingMethods waiting,
            ConfigurableListableBeanFactory beans,
            Warnings warnings) {
        this.waiting = waiting;
        this.declarations = declarations;
        this.beans = beans;
        this.warnings = warnings;
    }

    /** Checks every bean whose class is known, lazy ones too, and returns the names that their annotations use. */
    public Set<String> breakerNames() {
        Set<String> names = new TreeSet<>();
        annotated().forEach((bean, type) -> {
            check(type);
            checkProxied(bean, type);
            declarations.of(type).values().forEach(declared -> names.addAll(declared.names()));
        });
        return names;
    }

    public List<Declaration> declarations() {
        return annotated().values().stream()
                .flatMap(type -> declarations.of(type).values().stream())
                .toList();
    }

    /** Makes the checks that need the breakers' settings. {@code hasTimeout} takes a breaker's name. */
    public void checkTimeouts(Predicate<String> hasTimeout) {
        new FallbackChecks(declarations(), declarations, Map.of(), warnings).checkTimeouts(hasTimeout);
    }

    private Map<String, Class<?>> annotated() {
        Map<String, Class<?>> all = new LinkedHashMap<>();
        for (String bean : beans.getBeanDefinitionNames()) {
            Class<?> type = beans.getBeanDefinition(bean).isAbstract() ? null : classOf(bean);
            if (type != null && declarations.appearIn(ClassUtils.getUserClass(type))) {
                all.put(bean, ClassUtils.getUserClass(type));
            }
        }
        return all;
    }

    private void check(Class<?> type) {
        if (!checked.contains(type)) {
            new AnnotationChecks(type, declarations, waiting.of(type), warnings).run();
            checked.add(type);
        }
    }

    /** An object that was put in a bean's place has no proxy either, and is no mistake. So this looks for a cause. */
    private void checkProxied(String bean, Class<?> type) {
        Object made = beans.getSingleton(bean);
        String user = type.isInstance(made) && !isProtected(made)
                ? earlyUser(bean, new HashSet<>()).orElse(null)
                : null;
        if (user == null) {
            return;
        }
        String problem =
                "bean '" + bean + "' got no proxy, as '" + user + "' is a post-processor or part of Spring AOP";
        String cure = user.equals(bean)
                ? "Move the annotated methods to another bean"
                : "Have '" + user + "' take its dependencies as @Lazy or ObjectProvider";
        waiting.of(type).keySet().stream().findAny().ifPresent(method -> {
            throw WaitingMethods.mistake(method, problem, cure);
        });
        if (!declarations.of(type).isEmpty()) {
            warnings.warn("@CircuitProtected in " + type.getName() + " has no effect: " + problem + ".", cure + ".");
        }
    }

    private Optional<String> earlyUser(String bean, Set<String> seen) {
        Object made = beans.getSingleton(bean);
        if (EARLY.stream().anyMatch(early -> early.isInstance(made))) {
            return Optional.of(bean);
        }
        return Stream.of(beans.getDependentBeans(bean))
                .filter(seen::add)
                .flatMap(user -> earlyUser(user, seen).stream())
                .findFirst();
    }

    private static boolean isProtected(@Nullable Object bean) {
        return bean instanceof Advised proxy && (isOurs(proxy) || isProtected(AopProxyUtils.getSingletonTarget(bean)));
    }

    private static boolean isOurs(Advised proxy) {
        return Stream.of(proxy.getAdvisors())
                .anyMatch(it -> it instanceof ProtectionAdvisor || it instanceof WaitingAdvisor);
    }

    private @Nullable Class<?> classOf(String bean) {
        Class<?> behindProxy = AutoProxyUtils.determineTargetClass(beans, bean);
        return behindProxy != null ? behindProxy : beans.getType(bean, false);
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (AopUtils.isJdkDynamicProxy(bean)) {
            checkExposed(AopUtils.getTargetClass(bean), bean, name);
        }
        if (bean instanceof Advised proxy && isOurs(proxy)) {
            check(ClassUtils.getUserClass(AopUtils.getTargetClass(bean)));
        }
        return bean;
    }

    private void checkExposed(Class<?> type, Object proxy, String name) {
        Predicate<Method> isHidden = method -> Methods.of(proxy.getClass()).stream()
                .noneMatch(it -> Methods.implementation(it, ClassUtils.getUserClass(type))
                        .equals(method));
        String problem = "bean '" + name + "' has an interface proxy, and no interface declares the method";
        String cure = "Declare it in the interface, or set spring.aop.proxy-target-class=true";
        declarations.of(type).forEach((method, declared) -> {
            if (!declared.onType() && isHidden.test(method)) {
                throw Methods.mistake(method, problem, cure);
            }
        });
        waiting.of(type).forEach((method, declared) -> {
            if (!declared.onType() && isHidden.test(method)) {
                throw WaitingMethods.mistake(method, problem, cure);
            }
        });
    }
}
