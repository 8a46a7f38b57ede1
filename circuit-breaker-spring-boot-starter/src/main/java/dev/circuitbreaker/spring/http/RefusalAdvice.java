package dev.circuitbreaker.spring.http;

import dev.circuitbreaker.core.CallTimeoutException;
import dev.circuitbreaker.core.CircuitBreakerException;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.Order;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;
import org.springframework.web.ErrorResponse;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestControllerAdvice;
import org.springframework.web.server.ResponseStatusException;

/**
 * Internal. Answers a refusal that escapes a controller with a 503, and a timeout with a 504, in MVC and WebFlux. It has the lowest precedence
 * and is registered after the application's own advice, which therefore wins a tie.
 */
@RestControllerAdvice
@Order(Ordered.LOWEST_PRECEDENCE)
public class RefusalAdvice {
    @ExceptionHandler(CircuitBreakerException.class)
    ResponseEntity<ProblemDetail> unavailable(Exception thrown, CircuitBreakerException refusal) throws Exception {
        return answer(thrown, Statuses.unavailable(refusal));
    }

    @ExceptionHandler(CallTimeoutException.class)
    ResponseEntity<ProblemDetail> timedOut(Exception thrown) throws Exception {
        return answer(thrown, Statuses.timedOut());
    }

    private static ResponseEntity<ProblemDetail> answer(Exception thrown, ResponseStatusException answer)
            throws Exception {
        // Spring matches causes too, and the application may have wrapped ours to choose a status.
        if (thrown instanceof ErrorResponse
                || AnnotatedElementUtils.hasAnnotation(thrown.getClass(), ResponseStatus.class)) {
            throw thrown;
        }

        return ResponseEntity.status(answer.getStatusCode())
                .headers(answer.getHeaders())
                .body(answer.getBody());
    }
}
