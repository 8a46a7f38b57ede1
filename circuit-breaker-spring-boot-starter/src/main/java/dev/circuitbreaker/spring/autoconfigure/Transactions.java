package dev.circuitbreaker.spring.autoconfigure;

import static java.util.Objects.requireNonNullElse;

import dev.circuitbreaker.core.util.Causes;
import dev.circuitbreaker.spring.outcomes.DatabaseOutcomes;
import dev.circuitbreaker.spring.setup.Classes;
import dev.circuitbreaker.spring.setup.Library;
import jakarta.jms.JMSException;
import jakarta.jms.Session;
import java.sql.SQLException;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.jms.connection.JmsResourceHolder;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.TransactionSystemException;
import org.springframework.transaction.UnexpectedRollbackException;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.transaction.reactive.TransactionContext;
import org.springframework.transaction.support.DefaultTransactionStatus;
import org.springframework.transaction.support.ResourceHolderSupport;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import reactor.util.context.ContextView;

/** The transactions of this thread. A suspended one keeps its connection, and Spring shows it only to a subclass of its aspect. */
final class Transactions extends TransactionAspectSupport {
    private static final boolean JMS = Library.JMS.isPresent();
    private static final Pattern BROKERS = Pattern.compile("(Kafka|Rabbit|Pulsar)ResourceHolder");

    /** By name, since their libraries are optional. */
    private static final Set<String> DATABASE_ERRORS =
            Set.of("SQLException", "R2dbcException", "MongoException", "DataAccessException", "PersistenceException");

    private Transactions() {}

    private static @Nullable TransactionStatus declared() {
        TransactionInfo declared = currentTransactionInfo();
        return declared == null ? null : declared.getTransactionStatus();
    }

    private static Stream<Object> resources() {
        return TransactionSynchronizationManager.getResourceMap().values().stream();
    }

    /**
     * A database may roll a whole transaction back at an error, as MySQL does at a deadlock, and Spring does not learn of that. A
     * retry would begin another, and the commit would keep only the later half of the work.
     */
    static boolean mustRollBack(@Nullable Throwable thrown, @Nullable Object context) {
        boolean inTransaction = TransactionSynchronizationManager.isActualTransactionActive()
                || (context != null && Reactive.hasTransaction(context));
        return (inTransaction && thrown != null && Causes.any(thrown, Transactions::isDatabaseError)) || isDoomed();
    }

    private static boolean isDatabaseError(Throwable thrown) {
        return Classes.of(thrown).anyMatch(type -> DATABASE_ERRORS.contains(type.getSimpleName()));
    }

    private static boolean isDoomed() {
        TransactionStatus status = declared();
        return (status != null && !status.isCompleted() && status.isRollbackOnly())
                || resources()
                        .anyMatch(resource ->
                                resource instanceof ResourceHolderSupport holder && holder.isRollbackOnly());
    }

    static boolean areHeld() {
        return TransactionSynchronizationManager.isActualTransactionActive() || isDeclared();
    }

    private static boolean isDeclared() {
        return declared() instanceof DefaultTransactionStatus own
                && (own.hasTransaction() || own.getSuspendedResources() != null);
    }

    /** One that is only telling its listeners how it has ended has no synchronization. A broker's shows only in what it has bound. */
    static boolean areOpen() {
        return (TransactionSynchronizationManager.isActualTransactionActive()
                        && TransactionSynchronizationManager.isSynchronizationActive())
                || isDeclared()
                || resources()
                        .anyMatch(resource ->
                                BROKERS.matcher(resource.getClass().getName()).find()
                                        || (JMS && Jms.isTransacted(resource)));
    }

    /** Returns the exception that led to a rollback, where that has failed too. */
    static Throwable beforeRollback(Throwable thrown) {
        return thrown instanceof TransactionSystemException failed
                ? requireNonNullElse(failed.getApplicationException(), thrown)
                : thrown;
    }

    /** A rollback on a lost connection throws an SQL exception of its own, and a failure that was caught can spoil the commit. */
    static boolean replaces(Throwable thrown, Throwable failure) {
        return thrown instanceof UnexpectedRollbackException
                || Causes.of(beforeRollback(thrown)).anyMatch(failure::equals)
                || (isSql(failure)
                        && isSql(thrown)
                        && new DatabaseOutcomes().ofException(thrown).isFailure());
    }

    private static boolean isSql(Throwable thrown) {
        return Causes.of(thrown).anyMatch(SQLException.class::isInstance);
    }

    /** A class of its own, since Reactor is optional. */
    private static final class Reactive {
        static boolean hasTransaction(Object context) {
            TransactionContext own = ((ContextView) context).getOrDefault(TransactionContext.class, null);
            return own != null && own.isActualTransactionActive();
        }
    }

    /** A class of its own, since its library is optional. */
    private static final class Jms {
        static boolean isTransacted(Object resource) {
            try {
                Session session = resource instanceof JmsResourceHolder holder ? holder.getSession() : null;
                return session != null && session.getTransacted();
            } catch (JMSException closed) {
                return true;
            }
        }
    }
}
