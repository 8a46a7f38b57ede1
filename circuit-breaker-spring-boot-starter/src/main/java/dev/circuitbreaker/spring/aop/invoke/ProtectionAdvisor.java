package dev.circuitbreaker.spring.aop.invoke;

import dev.circuitbreaker.spring.aop.read.Declarations;
import java.lang.reflect.Method;
import org.springframework.aop.support.StaticMethodMatcherPointcutAdvisor;

/** Internal. Puts the interceptor on each protected method. Matching a class checks it, so no bean is made with a mistake. */
public final class ProtectionAdvisor extends StaticMethodMatcherPointcutAdvisor {
    private final Declarations declarations;

    public ProtectionAdvisor(Declarations declarations, ProtectionInterceptor interceptor, int order) {
        super(interceptor);
        this.declarations = declarations;
        setOrder(order);
        setClassFilter(type -> !declarations.of(type).isEmpty());
    }

    @Override
    public boolean matches(Method method, Class<?> beanClass) {
        return declarations.find(method, beanClass) != null;
    }
}
