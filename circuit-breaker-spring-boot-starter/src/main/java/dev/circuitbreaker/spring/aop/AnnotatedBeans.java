package dev.circuitbreaker.spring.aop;

import dev.circuitbreaker.spring.aop.Declarations.Declaration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.autoproxy.AutoProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.ClassUtils;

/** Internal. Checks the application's beans for annotations that would have no effect. */
public final class AnnotatedBeans implements BeanPostProcessor {
    private final Declarations declarations;
    private final ConfigurableListableBeanFactory beans;

    AnnotatedBeans(Declarations declarations, ConfigurableListableBeanFactory beans) {
        this.declarations = declarations;
        this.beans = beans;
    }

    /** Checks every bean whose class is known, lazy ones too, and returns the names that their annotations use. */
    public Set<String> breakerNames() {
        return declarations().stream().map(Declaration::name).collect(Collectors.toCollection(TreeSet::new));
    }

    List<Declaration> declarations() {
        List<Declaration> all = new ArrayList<>();
        for (String bean : beans.getBeanDefinitionNames()) {
            Class<?> type = beans.getBeanDefinition(bean).isAbstract() ? null : classOf(bean);
            if (type != null) {
                all.addAll(declarations.of(type).values());
            }
        }
        return all;
    }

    private @Nullable Class<?> classOf(String bean) {
        Class<?> behindProxy = AutoProxyUtils.determineTargetClass(beans, bean);
        return behindProxy != null ? behindProxy : beans.getType(bean, false);
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (AopUtils.isJdkDynamicProxy(bean)) {
            Class<?> type = ClassUtils.getUserClass(AopUtils.getTargetClass(bean));
            for (Declaration declared : declarations.of(type).values()) {
                if (!declared.onType()
                        && Methods.of(bean.getClass()).stream()
                                .noneMatch(exposed ->
                                        Methods.implementation(exposed, type).equals(declared.method()))) {
                    throw Methods.mistake(
                            declared.method(),
                            "bean '" + name + "' has an interface proxy, and no interface declares the method",
                            "Declare it in the interface, or set spring.aop.proxy-target-class=true");
                }
            }
        }
        return bean;
    }
}
