package dev.circuitbreaker.spring.aop;

import java.lang.reflect.Method;
import java.util.stream.Stream;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.support.StaticMethodMatcherPointcutAdvisor;

/** Puts the interceptor on each protected method. Matching a class checks it, so no bean is made with a mistake. */
final class ProtectionAdvisor extends StaticMethodMatcherPointcutAdvisor {
    private final Declarations declarations;

    ProtectionAdvisor(Declarations declarations, ProtectionInterceptor interceptor, int order) {
        super(interceptor);
        this.declarations = declarations;
        setOrder(order);
        setClassFilter(type -> !declarations.of(type).isEmpty());
    }

    static boolean isOn(Advised proxy) {
        return Stream.of(proxy.getAdvisors()).anyMatch(ProtectionAdvisor.class::isInstance);
    }

    @Override
    public boolean matches(Method method, Class<?> beanClass) {
        return declarations.find(method, beanClass) != null;
    }
}
