package dev.circuitbreaker.spring.outcomes;

import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.OutcomeClassifier;
import dev.circuitbreaker.core.util.Causes;
import dev.circuitbreaker.spring.setup.Classes;
import dev.circuitbreaker.spring.setup.Library;
import java.util.Set;
import java.util.stream.Stream;

/** Internal. Bad data, no row or too many, or an optimistic lock is an answer from a database that works. */
public final class DatabaseOutcomes implements OutcomeClassifier {
    /** By name, so that none of these libraries is needed. Subclasses match too. */
    private static final Set<String> ANSWERS = Set.of(
            "java.sql.SQLIntegrityConstraintViolationException",
            "org.springframework.dao.DataIntegrityViolationException",
            "org.springframework.dao.IncorrectResultSizeDataAccessException",
            "org.springframework.dao.IncorrectUpdateSemanticsDataAccessException",
            "org.springframework.dao.OptimisticLockingFailureException",
            "org.springframework.orm.ObjectRetrievalFailureException",
            "jakarta.persistence.EntityExistsException",
            "jakarta.persistence.EntityNotFoundException",
            "jakarta.persistence.NoResultException",
            "jakarta.persistence.NonUniqueResultException",
            "jakarta.persistence.OptimisticLockException",
            "org.hibernate.NonUniqueResultException",
            "org.hibernate.PropertyValueException",
            "org.hibernate.StaleStateException",
            "org.hibernate.UnresolvableObjectException");

    private static final boolean MONGO = Library.MONGO.isPresent();

    @Override
    public Outcome ofException(Throwable thrown) {
        // Trouble wins, whatever it is wrapped in or comes with.
        if (SqlTrouble.isIn(thrown) || (MONGO && Causes.of(thrown).anyMatch(MongoWrites::isTrouble))) {
            return Outcome.UNAVAILABLE;
        }
        return BadSqlData.isIn(thrown) || Causes.of(thrown).anyMatch(DatabaseOutcomes::isAnswer)
                ? Outcome.SUCCESS
                : Outcome.FAILURE;
    }

    private static boolean isAnswer(Throwable cause) {
        return (MONGO && MongoWrites.isRejection(cause))
                || names(cause).anyMatch(ANSWERS::contains)
                // JPA checks an entity's own constraints when it commits.
                || (names(cause).anyMatch("jakarta.persistence.RollbackException"::equals)
                        && Causes.of(cause)
                                .flatMap(DatabaseOutcomes::names)
                                .anyMatch("jakarta.validation.ConstraintViolationException"::equals));
    }

    private static Stream<String> names(Throwable thrown) {
        return Classes.of(thrown).map(Class::getName);
    }
}
