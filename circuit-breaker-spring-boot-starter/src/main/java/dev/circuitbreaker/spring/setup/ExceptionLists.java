package dev.circuitbreaker.spring.setup;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import java.util.Objects;
import java.util.stream.Stream;

/** Internal. A breaker's exception lists have the last word, even where an integration knows whose fault it was. */
public final class ExceptionLists {
    private static final int MAX_CAUSES = 16;

    private ExceptionLists() {}

    /** Returns whether either list names the exception or one of its causes. */
    public static boolean name(CircuitBreaker breaker, Throwable thrown) {
        CircuitBreakerConfig config = breaker.getConfig();
        return Stream.concat(config.recordExceptions().stream(), config.ignoreExceptions().stream())
                .anyMatch(type -> Stream.iterate(thrown, Objects::nonNull, Throwable::getCause)
                        .limit(MAX_CAUSES)
                        .anyMatch(type::isInstance));
    }
}
