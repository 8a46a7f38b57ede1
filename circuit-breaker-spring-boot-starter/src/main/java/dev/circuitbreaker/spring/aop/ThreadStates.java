package dev.circuitbreaker.spring.aop;

import dev.circuitbreaker.core.Integration;
import dev.circuitbreaker.spring.setup.Library;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.transaction.support.DefaultTransactionStatus;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import reactor.core.scheduler.Schedulers;

/** Tells core of the threads on which a wait would hold up others. */
final class ThreadStates {
    private ThreadStates() {}

    static void tellCore() {
        boolean transactions = Library.TRANSACTIONS.isPresent();
        boolean reactor = Library.REACTOR.isPresent();
        Integration.neverWait(
                () -> transactions && Transactions.areHeld(), () -> reactor && Schedulers.isInNonBlockingThread());
    }

    /** A suspended transaction keeps its connection, and Spring shows one only to a subclass of its aspect. */
    private static final class Transactions extends TransactionAspectSupport {
        static boolean areHeld() {
            if (TransactionSynchronizationManager.isActualTransactionActive()) {
                return true;
            }
            TransactionInfo declared = currentTransactionInfo();
            TransactionStatus status = declared == null ? null : declared.getTransactionStatus();
            return status instanceof DefaultTransactionStatus own
                    && (own.hasTransaction() || own.getSuspendedResources() != null);
        }
    }
}
