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
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.interceptor.DelegatingTransactionAttribute;
import org.springframework.transaction.interceptor.TransactionAttribute;
import org.springframework.transaction.interceptor.TransactionAttributeSource;
import org.springframework.transaction.interceptor.TransactionInterceptor;
import org.springframework.transaction.support.AbstractPlatformTransactionManager;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Internal. Keeps a call timeout's interrupt from breaking a transaction inside the call. Work that it cuts short is rolled
 * back, and a transaction that ends does so undisturbed, with all its listeners. It also keeps work that is run again from committing twice.
 */
public final class TimedTransactions implements BeanPostProcessor, PriorityOrdered {
    /** Spring makes its transaction advice while it is still making the later post-processors. */
    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE;
    }

    @Override
    public Object postProcessBeforeInitialization(Object bean, String name) {
        if (bean instanceof AbstractPlatformTransactionManager manager) {
            List<TransactionExecutionListener> listeners = new ArrayList<>(manager.getTransactionExecutionListeners());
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

    private static final class UndisturbedEnd implements TransactionExecutionListener {
        @Override
        public void afterBegin(TransactionExecution transaction, @Nullable Throwable failure) {
            if (failure == null
                    && transaction.isNewTransaction()
                    && Interrupts.arePossible()
                    && TransactionSynchronizationManager.isSynchronizationActive()) {
                TransactionSynchronizationManager.registerSynchronization(new FirstToHear(transaction));
            }
        }

        @Override
        public void beforeCommit(TransactionExecution transaction) {
            Interrupts.hold(transaction);
            BackgroundRun work = BackgroundRun.repeating();
            if (work != null
                    && !transaction.isReadOnly()
                    && TransactionSynchronizationManager.isSynchronizationActive()) {
                TransactionSynchronizationManager.registerSynchronization(new LastToHear(work));
            }
        }

        @Override
        public void afterCommit(TransactionExecution transaction, @Nullable Throwable failure) {
            BackgroundRun work = BackgroundRun.repeating();
            if (work != null && !transaction.isReadOnly()) {
                work.onCommit(null);
            }
            Interrupts.resume(transaction);
        }

        @Override
        public void afterRollback(TransactionExecution transaction, @Nullable Throwable failure) {
            Interrupts.resume(transaction);
        }
    }

    /** The application's before-commit listeners run earlier than any {@link TransactionExecutionListener}. */
    private record FirstToHear(TransactionExecution transaction) implements TransactionSynchronization {
        @Override
        public int getOrder() {
            return HIGHEST_PRECEDENCE;
        }

        @Override
        public void beforeCommit(boolean readOnly) {
            Interrupts.hold(transaction);
        }

        @Override
        public void beforeCompletion() {
            Interrupts.hold(transaction);
        }
    }

    /** Notices that an after-commit callback has thrown, since that stops the later ones. */
    private static final class LastToHear implements TransactionSynchronization {
        private final BackgroundRun work;
        private boolean reached;

        LastToHear(BackgroundRun work) {
            this.work = work;
        }

        @Override
        public void afterCommit() {
            reached = true;
        }

        @Override
        public void afterCompletion(int status) {
            if (status == STATUS_COMMITTED && !reached) {
                work.onFailureAfterCommit();
            }
        }
    }
}
