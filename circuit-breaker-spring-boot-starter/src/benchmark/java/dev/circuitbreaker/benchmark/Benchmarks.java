package dev.circuitbreaker.benchmark;

import dev.circuitbreaker.spring.fleet.FleetRun;
import java.io.File;
import java.util.Arrays;
import java.util.Collection;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.options.CommandLineOptions;
import org.openjdk.jmh.runner.options.OptionsBuilder;

/** Runs {@code calls} (followed by any of JMH's own arguments), {@code memory}, {@code startup} or {@code fleet}. */
public final class Benchmarks {
    private Benchmarks() {}

    public static void main(String[] arguments) throws Exception {

        switch (arguments[0]) {
            case "calls" -> calls(Arrays.copyOfRange(arguments, 1, arguments.length));
            case "memory" -> Memory.run();
            case "startup" -> Startup.run();
            case "fleet" -> FleetRun.run();
            default -> throw new IllegalArgumentException("Choose calls, memory, startup or fleet");
        }
    }

    private static void calls(String[] arguments) throws Exception {
        // The starter compiles against three of Boot 4's jars, which the forks, on Boot 3.5, must not see.
        System.setProperty(
                "java.class.path",
                Pattern.compile(File.pathSeparator)
                        .splitAsStream(System.getProperty("java.class.path"))
                        .filter(entry -> !entry.matches(".*spring-boot-(health|restclient|webclient)-.*"))
                        .collect(Collectors.joining(File.pathSeparator)));
        Collection<RunResult> results = new Runner(new OptionsBuilder()
                        .parent(new CommandLineOptions(arguments))
                        .mode(Mode.AverageTime)
                        .timeUnit(TimeUnit.NANOSECONDS)
                        .addProfiler(GCProfiler.class)
                        .shouldFailOnError(true)
                        .build())
                .run();
        for (RunResult result : results) {
            System.out.printf(
                    Locale.ROOT,
                    "| %s %s | %.2f +- %.2f ns | %.0f B |%n",
                    result.getParams().getBenchmark().replace(Benchmarks.class.getPackageName() + ".", ""),
                    result.getParams().getParamsKeys().stream()
                            .map(result.getParams()::getParam)
                            .collect(Collectors.joining(" ")),
                    result.getPrimaryResult().getScore(),
                    result.getPrimaryResult().getScoreError(),
                    result.getSecondaryResults().get("gc.alloc.rate.norm").getScore());
        }
    }
}
