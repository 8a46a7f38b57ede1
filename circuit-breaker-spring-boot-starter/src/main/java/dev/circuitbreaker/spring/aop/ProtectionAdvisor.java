package dev.circuitbreaker.spring.aop;

import java.lang.reflect.Method;
import org.springframework.aop.Advisor;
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

    /** Returns its place in a proxy's chain, or -1. */
    static int indexIn(Advised proxy) {
        Advisor[] chain = proxy.getAdvisors();
        for (int i = 0; i < chain.length; i++) {
            if (chain[i] instanceof ProtectionAdvisor) {
                return i;
            }
        }
        return -1;
    }

    @Override
    public boolean matches(Method method, Class<?> beanClass) {
        return declarations.find(method, beanClass) != null;
    }
}
