package dev.circuitbreaker.spring.outcomes;

import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.OutcomeClassifier;
import dev.circuitbreaker.core.util.Causes;
import dev.circuitbreaker.spring.setup.Library;
import io.grpc.Context;
import io.grpc.Status;
import io.grpc.StatusException;
import io.grpc.StatusRuntimeException;
import java.time.Duration;

/** Internal. Counts gRPC's exceptions by their status, since all statuses share a class. */
public final class GrpcOutcomes implements OutcomeClassifier {
    private static final boolean GRPC = Library.GRPC.isPresent();

    @Override
    public Outcome ofException(Throwable thrown) {
        // Status looks through the causes itself, but never finishes if they form a circle.
        if (!GRPC
                || Causes.of(thrown)
                        .noneMatch(
                                cause -> cause instanceof StatusRuntimeException || cause instanceof StatusException)) {
            return Outcome.FAILURE;
        }
        return switch (Status.fromThrowable(thrown).getCode()) {
            case UNAVAILABLE, DEADLINE_EXCEEDED -> Outcome.UNAVAILABLE;
            case RESOURCE_EXHAUSTED -> Outcome.failure(Duration.ZERO);
            case INTERNAL, UNKNOWN, DATA_LOSS -> Outcome.FAILURE;
            // A server or a proxy can cancel a call too.
            case CANCELLED ->
                Thread.currentThread().isInterrupted() || Context.current().isCancelled()
                        ? Outcome.IGNORED
                        : Outcome.FAILURE;
            default -> Outcome.SUCCESS;
        };
    }
}
