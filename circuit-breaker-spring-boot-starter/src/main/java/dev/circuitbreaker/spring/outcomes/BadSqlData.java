package dev.circuitbreaker.spring.outcomes;

import static dev.circuitbreaker.spring.outcomes.SqlErrors.MYSQL;
import static dev.circuitbreaker.spring.outcomes.SqlErrors.ORACLE;
import static dev.circuitbreaker.spring.outcomes.SqlErrors.SQL_SERVER;
import static dev.circuitbreaker.spring.outcomes.SqlErrors.codes;
import static dev.circuitbreaker.spring.outcomes.SqlErrors.states;

import java.sql.SQLException;
import java.util.List;
import java.util.function.Predicate;

/** Knows the errors with which a database turns down the caller's data. */
final class BadSqlData {
    private static final List<Predicate<SQLException>> RULES = List.of(
            // The standard's classes for no data, too many rows, a value that does not fit and a broken constraint or
            // view.
            states("(02|21|22|23|44)..."),
            // Bad values and broken constraints that vendors put in no such class.
            codes("01000", 1261, 1262, 1265),
            codes(MYSQL, 1364, 1366, 3819),
            codes(SQL_SERVER, 220, 241, 242, 245, 2628, 8114, 8115, 8134),
            codes(ORACLE + "|42000", 1407, 1722, 12899),
            // The application's own trigger or procedure has said no.
            states("45...|P0001"),
            // MySQL's SIGNAL can have any state.
            codes(".....", 1644).and(states(ORACLE).negate()),
            states(SQL_SERVER).and(error -> error.getErrorCode() >= 50_000),
            states(ORACLE).and(error -> error.getErrorCode() >= 20_000 && error.getErrorCode() <= 20_999));

    private BadSqlData() {}

    static boolean isIn(Throwable thrown) {
        return SqlErrors.anyIn(thrown, RULES);
    }
}
