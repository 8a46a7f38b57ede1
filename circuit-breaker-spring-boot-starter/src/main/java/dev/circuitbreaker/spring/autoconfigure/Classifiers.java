package dev.circuitbreaker.spring.autoconfigure;

import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.OutcomeClassifier;
import dev.circuitbreaker.core.util.Causes;
import dev.circuitbreaker.spring.http.HttpOutcomes;
import dev.circuitbreaker.spring.outcomes.DatabaseOutcomes;
import dev.circuitbreaker.spring.outcomes.GrpcOutcomes;
import dev.circuitbreaker.spring.setup.Classes;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.util.function.SingletonSupplier;

/** Asks the application's classifier beans in order, and then the starter's own. The interface's default is no opinion. */
final class Classifiers implements OutcomeClassifier {
    private static final HttpOutcomes HTTP = new HttpOutcomes();
    private static final List<OutcomeClassifier> BUILT_IN = List.of(HTTP, new GrpcOutcomes(), new DatabaseOutcomes());

    /** By name, since their libraries are optional. */
    private static final Set<String> NO_RESPONSE = Set.of("ResourceAccessException", "WebClientRequestException");

    private static final Set<String> FAILED_RESPONSE =
            Set.of("RestClientResponseException", "WebClientResponseException", "FeignServerException");

    /** Fetched when needed, so that one may depend on the registry. Null if there are none. */
    private final @Nullable Supplier<List<OutcomeClassifier>> beans;

    Classifiers(ListableBeanFactory factory) {
        var provider = factory.getBeanProvider(OutcomeClassifier.class);
        beans = factory.getBeanNamesForType(OutcomeClassifier.class).length == 0
                ? null
                : SingletonSupplier.of(() -> provider.orderedStream().toList());
    }

    @Override
    public Outcome ofException(Throwable thrown) {
        Outcome failure = Outcome.FAILURE;
        List<OutcomeClassifier> all = new ArrayList<>(beans == null ? List.of() : beans.get());
        all.addAll(BUILT_IN);
        for (OutcomeClassifier classifier : all) {
            Outcome outcome = classifier.ofException(thrown);
            if (!outcome.isFailure()) {
                return failure == Outcome.FAILURE ? outcome : failure;
            } else if (!outcome.retryAfter().isZero()) {
                return outcome;
            }
            // This is a failure whatever the later ones say, but they may know how long to wait.
            failure = outcome == Outcome.FAILURE || failure.isThrottled() ? failure : outcome;
        }
        return failure;
    }

    /** This runs for every healthy call, so it skips the built-in ones that judge no result. */
    @Override
    public Outcome ofResult(@Nullable Object result) {
        if (beans != null) {
            for (OutcomeClassifier bean : beans.get()) {
                Outcome outcome = bean.ofResult(result);
                if (outcome != Outcome.SUCCESS) {
                    return outcome;
                }
            }
        }
        return HTTP.ofResult(result);
    }

    /** Judges what an HTTP client or a database has thrown, and ignores any other exception. */
    static Outcome ofClientException(Throwable thrown) {
        for (Throwable cause : Causes.of(thrown).toList()) {
            for (Class<?> type : Classes.of(cause).toList()) {
                if (NO_RESPONSE.contains(type.getSimpleName())) {
                    return Outcome.UNAVAILABLE;
                } else if (FAILED_RESPONSE.contains(type.getSimpleName())) {
                    return HTTP.ofException(cause);
                }
            }
        }
        return new DatabaseOutcomes().ofException(thrown).isUnavailable() ? Outcome.UNAVAILABLE : Outcome.IGNORED;
    }
}
