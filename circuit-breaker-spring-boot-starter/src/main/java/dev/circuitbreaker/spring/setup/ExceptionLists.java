package dev.circuitbreaker.spring.setup;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.util.Causes;
import java.util.stream.Stream;

/** Internal. A breaker's exception lists have the last word, even where an integration knows whose fault it was. */
public final class ExceptionLists {

    private ExceptionLists() {}

    /** Returns whether either list names the exception or one of its causes. */
    public static boolean isListed(CircuitBreaker breaker, Throwable thrown) {
        CircuitBreakerConfig config = breaker.getConfig();
        return Causes.of(thrown)
                .anyMatch(cause -> Stream.concat(config.recordExceptions().stream(), config.ignoreExceptions().stream())
                                .anyMatch(type -> type.isInstance(cause))
                        || Stream.concat(config.recordException().stream(), config.ignoreException().stream())
                                .anyMatch(test -> test.test(cause)));
    }
}
