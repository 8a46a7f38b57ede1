package dev.circuitbreaker.spring.waiting;

import dev.circuitbreaker.core.Integration;
import dev.circuitbreaker.spring.setup.Library;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import reactor.core.scheduler.Schedulers;

/** Tells core of the threads on which a wait would hold up others. */
final class ThreadStates {
    private ThreadStates() {}

    static void tellCore() {
        boolean transactions = Library.TRANSACTIONS.isPresent();
        boolean reactor = Library.REACTOR.isPresent();
        Integration.neverWait(
                () -> transactions && TransactionSynchronizationManager.isActualTransactionActive(),
                () -> reactor && Schedulers.isInNonBlockingThread());
    }
}
