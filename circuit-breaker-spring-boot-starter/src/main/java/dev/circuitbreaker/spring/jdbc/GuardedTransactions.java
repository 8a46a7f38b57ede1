package dev.circuitbreaker.spring.jdbc;

import dev.circuitbreaker.core.engine.Attempts;
import dev.circuitbreaker.core.engine.BackgroundRun;
import dev.circuitbreaker.core.engine.Interrupts;
import dev.circuitbreaker.spring.CanWait;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.PriorityOrdered;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.interceptor.DelegatingTransactionAttribute;
import org.springframework.transaction.interceptor.TransactionAttribute;
import org.springframework.transaction.interceptor.TransactionAttributeSource;
import org.springframework.transaction.interceptor.TransactionInterceptor;
import org.springframework.transaction.support.AbstractPlatformTransactionManager;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Internal. Fits Spring's transactions to timeouts, retries and work that repeats. A method that is cut short, or is to run again,
 * is rolled back.
 */
public final class GuardedTransactions implements BeanPostProcessor, PriorityOrdered {
    /** Spring makes its transaction advice while it is still making the later post-processors. */
    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE;
    }

    @Override
    public Object postProcessBeforeInitialization(Object bean, String name) {
        if (bean instanceof AbstractPlatformTransactionManager manager) {
            List<TransactionExecutionListener> listeners = new ArrayList<>(manager.getTransactionExecutionListeners());
            // The commit is noted before an interrupt can come.
            listeners.add(new RepeatedCommits());
            listeners.add(new UndisturbedEnd());
            manager.setTransactionExecutionListeners(listeners);
        } else if (bean instanceof TransactionInterceptor advice && advice.getTransactionAttributeSource() != null) {
            TransactionAttributeSource source = advice.getTransactionAttributeSource();
            advice.setTransactionAttributeSource(
                    (method, type) -> guarded(source.getTransactionAttribute(method, type), method, type));
        }
        return bean;
    }

    /** An interrupt or a dependency's failure tends to arrive as a checked exception, on which Spring would commit the work done so far. */
    private static @Nullable TransactionAttribute guarded(
            @Nullable TransactionAttribute attribute, Method method, @Nullable Class<?> type) {
        BackgroundRun work = BackgroundRun.repeating();
        if (attribute == null || (work == null && !Interrupts.arePossible() && Attempts.current() == null)) {
            return attribute;
        }
        // A rollback of a transaction that the method has only joined would spoil its caller's work.
        boolean isOwn = !TransactionSynchronizationManager.isActualTransactionActive()
                || attribute.getPropagationBehavior() == TransactionDefinition.PROPAGATION_REQUIRES_NEW;
        return new DelegatingTransactionAttribute(attribute) {
            @Override
            public boolean rollbackOn(Throwable thrown) {
                // From a method further in, the exception may be caught, and then its commit has to stand.
                boolean rollsBack = Interrupts.areInForce()
                        || super.rollbackOn(thrown)
                        || (work != null && work.isRepeatedFor(thrown) && canWait(method, type))
                        || (isOwn && Attempts.mayFollow(method, thrown));
                if (!rollsBack && work != null && !isReadOnly()) {
                    work.onCommit(thrown);
                }
                return rollsBack;
            }
        };
    }

    private static boolean canWait(Method method, @Nullable Class<?> type) {
        return AnnotatedElementUtils.hasAnnotation(AopUtils.getMostSpecificMethod(method, type), CanWait.class)
                || (type != null && AnnotatedElementUtils.hasAnnotation(type, CanWait.class));
    }
}
