package dev.circuitbreaker.spring.http;

import dev.circuitbreaker.core.CircuitBreakerException;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.RestControllerAdvice;

/**
 * Internal. Answers a refusal that escapes a controller with a 503, in MVC and WebFlux. It has the lowest precedence
 * and is registered after the application's own advice, which therefore wins a tie.
 */
@RestControllerAdvice
@Order(Ordered.LOWEST_PRECEDENCE)
public class RefusalAdvice {
    @ExceptionHandler
    ResponseEntity<ProblemDetail> unavailable(CircuitBreakerException refusal) {
        ResponseEntity.BodyBuilder answer = ResponseEntity.status(HttpStatus.SERVICE_UNAVAILABLE);
        refusal.getRetryAfter()
                .ifPresent(wait -> answer.header(
                        HttpHeaders.RETRY_AFTER,
                        Long.toString(wait.minusNanos(1).toSeconds() + 1)));
        // The breaker's name would tell outsiders what the application depends on.
        return answer.body(ProblemDetail.forStatusAndDetail(
                HttpStatus.SERVICE_UNAVAILABLE, "A service that this request needs is unavailable. Try again later."));
    }
}
