package dev.circuitbreaker.spring.outcomes;

import dev.circuitbreaker.core.util.Causes;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;

/**
 * Finds and matches the SQL errors in an exception. Vendors give the same code different meanings, so a code counts only
 * beside a state that its vendor's drivers give it.
 */
final class SqlErrors {
    /** MySQL's and MariaDB's state for an error that has no standard one. */
    static final String MYSQL = "HY000";

    /** SQL Server's driver makes these from the server's own state. With {@code xopenStates} it gives 42000 instead. */
    static final String SQL_SERVER = "S0\\d{3}";

    /** Oracle's driver gives these by ranges of codes. */
    static final String ORACLE = "6\\d000|72000|99999";

    /** A batch can have an error for each row, and errors can form a circle. */
    private static final int MAX_CHAINED = 1000;

    private SqlErrors() {}

    /** Whether a rule matches one of its causes, or an error chained to one by {@code getNextException}. */
    static boolean anyIn(Throwable thrown, List<Predicate<SQLException>> rules) {
        return Causes.of(thrown)
                .flatMap(cause -> cause instanceof SQLException chain
                        ? StreamSupport.stream(chain.spliterator(), false).limit(MAX_CHAINED)
                        : Stream.empty())
                .anyMatch(link ->
                        link instanceof SQLException error && rules.stream().anyMatch(rule -> rule.test(error)));
    }

    /** Matches an error whose state fits the regular expression. */
    static Predicate<SQLException> states(String states) {
        Predicate<String> fits = Pattern.compile(states).asMatchPredicate();
        return error -> fits.test(String.valueOf(error.getSQLState()));
    }

    /** Matches an error with such a state and one of the vendor's codes. */
    static Predicate<SQLException> codes(String states, Integer... codes) {
        Set<Integer> listed = Set.of(codes);
        return states(states).and(error -> listed.contains(error.getErrorCode()));
    }
}
