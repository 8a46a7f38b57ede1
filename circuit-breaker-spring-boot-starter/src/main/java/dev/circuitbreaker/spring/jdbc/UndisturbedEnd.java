package dev.circuitbreaker.spring.jdbc;

import dev.circuitbreaker.core.engine.Interrupts;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Holds back a call timeout's interrupt while a transaction ends, with all its listeners. */
final class UndisturbedEnd implements TransactionExecutionListener {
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
