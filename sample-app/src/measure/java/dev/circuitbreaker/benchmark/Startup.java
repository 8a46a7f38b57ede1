package dev.circuitbreaker.benchmark;

import dev.circuitbreaker.spring.autoconfigure.CircuitProtectionAutoConfiguration;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.support.GenericApplicationContext;

/**
 * What the starter adds to a Boot application's start, in fresh JVMs. Each bean has a class of its own with ten methods,
 * and none is annotated, so the figure holds no proxy's cost.
 */
public final class Startup {
    private static final int RUNS = 9;

    private Startup() {}

    /** Takes a number of beans, to measure only that. */
    public static void main(String[] arguments) throws IOException {
        boolean all = arguments.length == 0;
        int[] sizes = all ? new int[] {0, 1000, 10_000} : new int[] {Integer.parseUnsignedInt(arguments[0])};
        Path classes = compileBeans(sizes[sizes.length - 1]);
        for (int beans : sizes) {
            long[] without = new long[RUNS];
            long[] added = new long[RUNS];
            long[] theirs = new long[RUNS];
            for (int i = 0; i < RUNS; i++) {
                without[i] = fork(classes, beans, "none", 0);
                added[i] = fork(classes, beans, "ours", 0) - without[i];
                theirs[i] = fork(classes, beans, "resilience4j", 0) - without[i];
            }
            Arrays.sort(without);
            Arrays.sort(theirs);
            Arrays.sort(added);
            System.out.printf(
                    "| %d beans | %d ms without | adds %d ms (%d to %d) | Resilience4j adds %d ms |%n",
                    beans,
                    without[RUNS / 2],
                    added[RUNS / 2],
                    added[RUNS / 4],
                    added[RUNS - 1 - RUNS / 4],
                    theirs[RUNS / 2]);
        }
        for (int services : all ? new int[] {1000, 10_000} : new int[0]) {
            Files.write(
                    classes.resolve("services" + services + ".properties"),
                    IntStream.range(0, services)
                            .mapToObj(i -> "circuit-breaker.services.service-" + i + ".failure-threshold=3")
                            .toList());
            long[] added = new long[RUNS];
            for (int i = 0; i < RUNS; i++) {
                added[i] = fork(classes, 0, "ours", services) - fork(classes, 0, "none", services);
            }
            Arrays.sort(added);
            System.out.printf("| %d services | adds %d ms |%n", services, added[RUNS / 2]);
        }
    }

    private static Path compileBeans(int count) throws IOException {
        Path folder = Files.createDirectories(Path.of("target/measure/beans"));
        String methods = IntStream.range(0, 10)
                .mapToObj(i -> "public String method" + i + "(String text) { return text; }")
                .collect(Collectors.joining());
        Path source = Files.write(
                folder.resolve("Beans.java"),
                IntStream.range(0, count)
                        .mapToObj(i -> "class Bean" + i + " {" + methods + "}")
                        .toList());
        ToolProvider.getSystemJavaCompiler().run(null, null, null, "-proc:none", source.toString());
        return folder;
    }

    private static long fork(Path classes, int beans, String library, int services) throws IOException {
        String path = classes
                + File.pathSeparator
                + Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
                        .filter(entry -> library.equals("resilience4j")
                                || !entry.matches(".*(resilience4j|aspectjweaver)[^/]*jar"))
                        .collect(Collectors.joining(File.pathSeparator));
        Process process = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-cp",
                        path,
                        Application.class.getName(),
                        "" + beans,
                        library,
                        "" + services)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        return Long.parseLong(new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8).strip());
    }

    @EnableAutoConfiguration
    static class Automatic {}

    /** One start, which prints its milliseconds. */
    static final class Application {
        private Application() {}

        public static void main(String[] arguments) throws Exception {
            List<Class<?>> types = new ArrayList<>();
            for (int i = 0; i < Integer.parseInt(arguments[0]); i++) {
                types.add(Class.forName("Bean" + i));
            }
            String excluded = arguments[1].equals("ours") ? "" : CircuitProtectionAutoConfiguration.class.getName();
            long start = System.nanoTime();
            new SpringApplicationBuilder(Automatic.class)
                    .properties(
                            "spring.main.banner-mode=off",
                            "logging.level.root=error",
                            "spring.config.name=services" + arguments[2],
                            "spring.autoconfigure.exclude=" + excluded)
                    .initializers((GenericApplicationContext context) -> types.forEach(context::registerBean))
                    .run();
            System.out.println(TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start));
        }
    }
}
