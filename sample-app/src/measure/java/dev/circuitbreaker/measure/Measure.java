package dev.circuitbreaker.measure;

import dev.circuitbreaker.benchmark.Jmh;
import dev.circuitbreaker.benchmark.Listening;
import dev.circuitbreaker.benchmark.Memory;
import dev.circuitbreaker.benchmark.Reading;
import dev.circuitbreaker.benchmark.SickReplica;
import dev.circuitbreaker.benchmark.Startup;
import dev.circuitbreaker.database.Outages;
import dev.circuitbreaker.database.Overhead;
import dev.circuitbreaker.overload.Overload;
import dev.circuitbreaker.simulation.Simulation;
import dev.circuitbreaker.spring.fleet.FleetRun;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Starts the measuring program that its first argument names, in a JVM with that program's options and libraries. */
public final class Measure {
    // Boot configures whatever it finds, so each program sees only the jars whose names these match.
    private static final String BOOT =
            "(circuit-breaker-.*|spring-(boot|boot-autoconfigure|core|beans|context|aop|expression)|commons-logging|jspecify|micrometer-(observation|commons))-\\d.*";
    private static final String BOOT_METERS_AND_PEERS = BOOT
            + "|(spring-boot-(actuator|health|micrometer)|micrometer|prometheus|HdrHistogram|jackson-annotations|jakarta.annotation|logback|slf4j"
            + "|reactor|reactive-streams|resilience4j|aspectjweaver|failsafe|jmh|jopt|commons-math3).*";
    private static final String NO_OTHER_STORE = "(?!.*redis|lettuce|h2-|spring-cloud|.*kafka).*";
    private static final String NO_STORE = "(?!.*redis|lettuce|h2-|spring-cloud|.*jdbc).*";
    private static final String HTTP =
            BOOT_METERS_AND_PEERS + "|(spring-(web|webflux|test)-|spring-cloud|spring-security-crypto|caffeine).*";
    private static final String ALL = "(?!spring-cloud|.*kafka).*";

    private record Program(String name, String usage, Class<?> main, String jars, String options) {}

    private static final List<Program> PROGRAMS = List.of(
            new Program("calls", "[JMH's arguments]: the time and allocation of a call", Jmh.class, HTTP, "-Xmx1g"),
            new Program("reading", ": the endpoint and a scrape, with many names", Reading.class, NO_STORE, "-Xmx2g"),
            new Program("kafka", ": a listener under @CanWait", Listening.class, NO_STORE, "-Xmx1g"),
            new Program("replicas", ": three real replicas, of which one is sick", SickReplica.class, HTTP, "-Xmx1g"),
            new Program(
                    "memory",
                    ": the heap that a breaker takes",
                    Memory.class,
                    ALL,
                    "-Xmx1g -Djdk.attach.allowAttachSelf -Djol.magicFieldOffset=true"),
            new Program(
                    "startup",
                    "[beans]: what the starter adds to a start",
                    Startup.class,
                    BOOT + "|(resilience4j|aspectjweaver|slf4j|logback|jakarta.annotation|micrometer-core).*",
                    "-Xmx1g"),
            new Program("fleet", ": twenty instances and a real Redis", FleetRun.class, ALL, "-Xmx1g"),
            new Program(
                    "simulation",
                    "[situations healthy overload decisions sharing retries replicas tuned] [contenders= families= first= count= show=]: decisions in virtual time",
                    Simulation.class,
                    ALL,
                    "-Xmx4g -XX:+UseParallelGC"),
            new Program(
                    "overload",
                    "[seconds] [ours none resilience4j] [warm cold] [overload stale tenant]: a real HTTP service in trouble",
                    Overload.class,
                    ALL,
                    "-Xmx512m -XX:TieredStopAtLevel=1 -Dsun.net.httpserver.idleInterval=9999"),
            new Program(
                    "database-outages",
                    "[seconds] [ours none resilience4j] [warm cold] [locked killed frozen stale tenant]: a real PostgreSQL in trouble",
                    Outages.class,
                    NO_OTHER_STORE,
                    "-Xms2g -Xmx2g -XX:TieredStopAtLevel=1"),
            new Program(
                    "database-overhead",
                    ": what protection adds to `select 1`",
                    Overhead.class,
                    NO_OTHER_STORE,
                    "-Xmx1g"));

    private Measure() {}

    public static void main(String[] arguments) throws IOException, InterruptedException {
        for (Program program : PROGRAMS) {
            if (arguments.length > 0 && program.name().equals(arguments[0])) {
                System.exit(run(program, List.of(arguments).subList(1, arguments.length)));
            }
        }
        System.out.println("Run mvn -q -Pmeasure test -Dmeasure='<program> <arguments>' with one of:");
        for (Program program : PROGRAMS) {
            System.out.println("  " + (program.name() + " " + program.usage()).replace(" :", ":"));
        }
        System.exit(arguments.length == 0 ? 0 : 2);
    }

    private static int run(Program program, List<String> arguments) throws IOException, InterruptedException {
        String path = Pattern.compile(File.pathSeparator)
                .splitAsStream(System.getProperty("java.class.path"))
                .filter(entry ->
                        !entry.endsWith(".jar") || new File(entry).getName().matches(program.jars()))
                .collect(Collectors.joining(File.pathSeparator));
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(List.of(program.options().split(" ", -1)));
        command.addAll(List.of("-cp", path, program.main().getName()));
        command.addAll(arguments);
        Process process = new ProcessBuilder(command).inheritIO().start();
        Runtime.getRuntime().addShutdownHook(new Thread(process::destroy));
        return process.waitFor();
    }
}
