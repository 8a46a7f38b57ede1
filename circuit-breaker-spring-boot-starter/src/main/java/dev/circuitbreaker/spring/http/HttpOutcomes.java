package dev.circuitbreaker.spring.http;

import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.OutcomeClassifier;
import org.springframework.util.ClassUtils;
import org.springframework.web.ErrorResponse;
import org.springframework.web.client.RestClientResponseException;
import org.springframework.web.reactive.function.client.WebClientResponseException;

/** Internal. Counts HTTP exceptions by their status: a service that says 404 has answered. */
public final class HttpOutcomes implements OutcomeClassifier {
    private static final int MAX_CAUSES = 16;
    private static final boolean WEB = isPresent("org.springframework.web.client.RestClientResponseException");
    private static final boolean WEBFLUX =
            isPresent("org.springframework.web.reactive.function.client.WebClientResponseException");

    private static boolean isPresent(String className) {
        return ClassUtils.isPresent(className, HttpOutcomes.class.getClassLoader());
    }

    @Override
    public Outcome ofException(Throwable thrown) {
        Throwable cause = thrown;
        for (int depth = 0; cause != null && depth < MAX_CAUSES; depth++, cause = cause.getCause()) {
            if (WEB && cause instanceof RestClientResponseException http) {
                return ofStatus(http.getStatusCode().value());
            }
            if (WEBFLUX && cause instanceof WebClientResponseException http) {
                return ofStatus(http.getStatusCode().value());
            }
            if (WEB && cause instanceof ErrorResponse http) {
                return ofStatus(http.getStatusCode().value());
            }
        }
        return Outcome.FAILURE;
    }

    private static Outcome ofStatus(int status) {
        boolean answered = status >= 400 && status < 500 && status != 408 && status != 429;
        return answered ? Outcome.SUCCESS : Outcome.FAILURE;
    }
}
