package dev.circuitbreaker.simulation;

import java.util.Map;
import java.util.function.Consumer;
import java.util.logging.LogManager;

/** Runs the measures that {@code -Dsimulation} names, with the {@link Options}. Each prints Markdown tables. */
public final class Simulation {
    private static final Map<String, Consumer<Options>> MEASURES = Map.of(
            "situations", SituationsMeasure::print,
            "healthy", HealthyMeasure::print,
            "overload", OverloadMeasure::print,
            "decisions", DecisionsMeasure::print,
            "sharing", SharingMeasure::print,
            "tuned", DecisionsMeasure::printTunedResilience4j);

    private Simulation() {}

    public static void main(String[] args) {
        LogManager.getLogManager().reset();
        Options options = new Options();
        Options.named("simulation", "situations healthy overload decisions sharing", MEASURES)
                .forEach(measure -> measure.accept(options));
        if (Table.isUnused()) {
            throw new IllegalArgumentException("-Dfamilies matches nothing in these measures");
        }
    }
}
