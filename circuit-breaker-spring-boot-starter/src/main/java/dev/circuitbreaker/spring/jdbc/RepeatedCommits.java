package dev.circuitbreaker.spring.jdbc;

import dev.circuitbreaker.core.engine.BackgroundRun;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Tells work that repeats of its commits, so that it is not run again to commit twice. */
final class RepeatedCommits implements TransactionExecutionListener {
    @Override
    public void beforeCommit(TransactionExecution transaction) {
        BackgroundRun work = BackgroundRun.repeating();
        if (work != null && !transaction.isReadOnly() && TransactionSynchronizationManager.isSynchronizationActive()) {
            TransactionSynchronizationManager.registerSynchronization(new LastToHear(work));
        }
    }

    @Override
    public void afterCommit(TransactionExecution transaction, @Nullable Throwable failure) {
        BackgroundRun work = BackgroundRun.repeating();
        if (work != null && !transaction.isReadOnly()) {
            work.onCommit(null);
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
