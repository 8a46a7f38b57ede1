package dev.circuitbreaker.spring.http;

import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.OutcomeClassifier;
import dev.circuitbreaker.core.engine.Origin;
import dev.circuitbreaker.core.util.Causes;
import dev.circuitbreaker.spring.setup.Library;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.core.exception.SdkServiceException;

/** Internal. Counts HTTP exceptions and responses by their status: a service that says 404 has answered. */
public final class HttpOutcomes implements OutcomeClassifier {
    private static final boolean WEB = Library.WEB.isPresent();

    private static final boolean AWS = Library.AWS.isPresent();
    private static final String AI_CLIENT_ERROR = "org.springframework.ai.retry.NonTransientAiException";
    /** Spring AI keeps the status nowhere but at the start of the message. */
    private static final Pattern AI_STATUS = Pattern.compile("(?:HTTP )?([45]\\d\\d) - ");

    @Override
    public Outcome ofResult(@Nullable Object result) {
        Answer answer = Answer.ofResult(result);
        return answer == null ? Outcome.SUCCESS : answer.outcome();
    }

    /** Returns the status and host that a failure's exception or value has. */
    public static Origin originOf(@Nullable Object evidence) {
        List<Throwable> causes =
                evidence instanceof Throwable thrown ? Causes.of(thrown).toList() : List.of();
        Answer answer = causes.isEmpty() ? Answer.ofResult(evidence) : null;
        URI address = null;
        for (Throwable cause : causes) {
            answer = answer != null ? answer : Answer.ofException(cause);
            address = address != null ? address : Answer.addressIn(cause);
        }
        return new Origin(answer == null ? null : answer.status(), Origin.hostOf(address));
    }

    @Override
    public Outcome ofException(Throwable thrown) {
        for (Throwable cause : Causes.of(thrown).toList()) {
            if (cause.getClass().getName().endsWith("$CircuitBreakerStatusCodeException")) {
                // Gateway throws this for the statuses that a route has listed as failures.
                return Outcome.FAILURE;
            }
            // Many of its services throttle with a 400.
            if (AWS
                    && cause instanceof SdkServiceException aws
                    && aws.statusCode() >= 400
                    && aws.isThrottlingException()) {
                return Outcome.failure(Duration.ZERO);
            }
            if (cause.getClass().getName().equals(AI_CLIENT_ERROR) && cause.getCause() == null) {
                Matcher status = AI_STATUS.matcher(String.valueOf(cause.getMessage()));
                return status.lookingAt()
                        ? StatusRule.of(Integer.parseInt(status.group(1)), () -> null)
                        : Outcome.SUCCESS;
            }
            Answer answer = Answer.ofException(cause);
            if (answer != null) {
                return answer.outcome();
            }
            if (WEB && Statuses.isMarkedAsCallersError(cause)) {
                return Outcome.SUCCESS;
            }
        }
        return Outcome.FAILURE;
    }
}
