package dev.circuitbreaker.spring.outcomes;

import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.OutcomeClassifier;
import dev.circuitbreaker.spring.setup.Causes;
import java.sql.SQLException;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Internal. A broken constraint, no row or too many, or an optimistic lock is an answer from a database that works. */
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

    /** The standard's classes for no data, too many rows, a value that does not fit and a broken constraint. */
    private static final Pattern ANSWER_STATES = Pattern.compile("(02|21|22|23)...");

    @Override
    public Outcome ofException(Throwable thrown) {
        return Causes.of(thrown).anyMatch(DatabaseOutcomes::isAnswer) ? Outcome.SUCCESS : Outcome.FAILURE;
    }

    private static boolean isAnswer(Throwable cause) {
        return (cause instanceof SQLException sql
                        && ANSWER_STATES
                                .matcher(String.valueOf(sql.getSQLState()))
                                .matches())
                || names(cause).anyMatch(ANSWERS::contains)
                // JPA checks an entity's own constraints when it commits.
                || (names(cause).anyMatch("jakarta.persistence.RollbackException"::equals)
                        && Causes.of(cause)
                                .flatMap(DatabaseOutcomes::names)
                                .anyMatch("jakarta.validation.ConstraintViolationException"::equals));
    }

    private static Stream<String> names(Throwable thrown) {
        return Stream.<Class<?>>iterate(thrown.getClass(), Objects::nonNull, Class::getSuperclass)
                .map(Class::getName);
    }
}
