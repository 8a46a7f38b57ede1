package dev.circuitbreaker.simulation;

import java.util.Map;
import java.util.function.Consumer;
import java.util.logging.LogManager;

/** Runs the measures that the arguments name, with the {@link Options}. Each prints Markdown tables. */
public final class Simulation {
    private static final Map<String, Consumer<Options>> MEASURES = Map.of(
            "situations",
            SituationsMeasure::print,
            "healthy",
            HealthyMeasure::print,
            "overload",
            OverloadMeasure::print,
            "decisions",
            DecisionsMeasure::print,
            "sharing",
            SharingMeasure::print,
            "retries",
            RetriesMeasure::print,
            "replicas",
            ReplicasMeasure::print,
            "tuned",
            DecisionsMeasure::printTunedResilience4j);

    private Simulation() {}

    public static void main(String[] args) {
        LogManager.getLogManager().reset();
        Options options = new Options(args);
        options.named("measures", "situations healthy overload decisions sharing retries replicas", MEASURES)
                .forEach(measure -> measure.accept(options));
        if (Table.isUnused()) {
            throw new IllegalArgumentException("families= matches nothing in these measures");
        }
    }
}
