package dev.circuitbreaker.spring.jdbc;

import dev.circuitbreaker.core.engine.Interrupts;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.PriorityOrdered;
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
 * back, and a transaction that ends does so undisturbed, with all its listeners.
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
                    (method, type) -> rollingBackOnTimeout(source.getTransactionAttribute(method, type)));
        }
        return bean;
    }

    /** An interrupt tends to arrive as a checked exception, on which Spring would commit the work done so far. */
    private static @Nullable TransactionAttribute rollingBackOnTimeout(@Nullable TransactionAttribute attribute) {
        if (attribute == null || !Interrupts.arePossible()) {
            return attribute;
        }
        return new DelegatingTransactionAttribute(attribute) {
            @Override
            public boolean rollbackOn(Throwable thrown) {
                return Interrupts.areInForce() || super.rollbackOn(thrown);
            }
        };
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
        }

        @Override
        public void afterCommit(TransactionExecution transaction, @Nullable Throwable failure) {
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
}
