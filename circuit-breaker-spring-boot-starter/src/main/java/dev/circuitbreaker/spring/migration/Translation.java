package dev.circuitbreaker.spring.migration;

import static dev.circuitbreaker.spring.migration.TheirKeys.BREAKER;
import static dev.circuitbreaker.spring.migration.TheirKeys.BULKHEAD;
import static dev.circuitbreaker.spring.migration.TheirKeys.LIMITER;

import dev.circuitbreaker.core.Integration;
import dev.circuitbreaker.spring.migration.TheirKeys.Block;
import dev.circuitbreaker.spring.setup.Library;
import dev.circuitbreaker.spring.setup.Names;
import dev.circuitbreaker.spring.setup.Warnings;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.BindException;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.env.ConfigurableEnvironment;

/** Internal. Writes the {@code circuit-breaker} YAML that is equivalent to an application's Resilience4j keys. */
public final class Translation {
    /** No further service is begun once the text has this many characters. */
    static final int MAX_LENGTH = 40_000;

    /** The keys whose inherited value a service can take back, and how. */
    private static final Map<String, String> UNSET =
            Map.of("record-exceptions", "[]", "ignore-exceptions", "[]", "mode", "enforce");

    private final ConfigurableEnvironment environment;
    private final TheirKeys theirs;
    private final Section defaults;
    private final Section remarks;
    private final Map<String, Block> unusedConfigs;

    /** Spring Cloud's factory put a time limiter around every breaker, where annotations had to ask for one. */
    private final boolean limitsEveryBreaker;

    Translation(ConfigurableEnvironment environment, boolean hasSpringCloud) {
        this.environment = environment;
        theirs = new TheirKeys(environment);
        limitsEveryBreaker =
                hasSpringCloud && theirs.configs(LIMITER).containsKey("default") && !isLimiterSwitchedOff();
        unusedConfigs = new LinkedHashMap<>(theirs.configs(BREAKER));
        unusedConfigs.remove("default");
        defaults = new Section(environment);
        remarks = new Section(environment);
    }

    /** Warns of keys that no longer have an effect, with the YAML to paste in their place. */
    public static void offer(ConfigurableEnvironment environment, Warnings warnings) {
        Translation translation = new Translation(environment, Library.SPRING_CLOUD.isPresent());
        if (translation.theirs.hasBreakers()) {
            warnings.warn("No circuit breaker reads the keys under resilience4j.circuitbreaker.", translation.cure());
        } else if (translation.limitsEveryBreaker) {
            warnings.advise("No circuit breaker reads the keys under resilience4j.timelimiter.", translation.cure());
        }
    }

    private String cure() {
        return "These are the equivalent settings, which are not in force:\n\n" + toYaml()
                + "\nPaste them into application.yml, read their comments, and remove the keys that they replace."
                + " A call-timeout throws CallTimeoutException, so change any fallback that takes TimeoutException.";
    }

    /** Returns whether it was off for any breaker. Without its thread pool, the blocking factory could end no call. */
    private boolean isLimiterSwitchedOff() {
        Binder binder = Binder.get(environment);
        String prefix = "spring.cloud.circuitbreaker.resilience4j.disable-";
        try {
            return binder.bind(prefix + "time-limiter", Boolean.class).orElse(false)
                    || binder.bind(prefix + "thread-pool", Boolean.class).orElse(false)
                    || binder.bind(prefix + "time-limiter-map", Bindable.mapOf(String.class, Boolean.class))
                            .orElse(Map.of())
                            .containsValue(true);
        } catch (BindException unreadable) {
            return true;
        }
    }

    String toYaml() {
        breaker(null, defaults);
        // These defaults reach only the methods with those annotations, and ours would reach every breaker.
        Section optional = new Section(environment);
        if (theirs.configs(LIMITER).containsKey("default") && !limitsEveryBreaker) {
            limiter(null, optional);
        }
        if (theirs.configs(BULKHEAD).containsKey("default")) {
            bulkhead(null, optional);
        }
        optional.keys.forEach((key, value) -> defaults.note(key + ": " + value
                + " belongs under each service whose @TimeLimiter or @Bulkhead ran on configs.default."));

        String services = services();
        // Only now, since a service without a time limiter of its own is meant to inherit this one.
        if (limitsEveryBreaker) {
            limiter(null, defaults);
            defaults.note("Spring Cloud's factory applied this call-timeout. Here it reaches annotated methods too.");
        }
        theirs.others().forEach(key -> remarks.note(Section.cut(key) + " has no equivalent."));
        return "circuit-breaker:\n  defaults:\n" + defaults.toYaml("    ")
                + (services.isEmpty() ? "" : "  services:\n" + services) + remarks.toYaml("  ");
    }

    private String services() {
        if (limitsEveryBreaker) {
            // The factory also gave a breaker the config of the same name.
            theirs.configs(LIMITER).entrySet().stream()
                    .filter(config -> !config.getKey().equals("default"))
                    .forEach(config -> theirs.instances(LIMITER).putIfAbsent(config.getKey(), config.getValue()));
        }
        Map<String, String> names = new LinkedHashMap<>();
        for (String module : List.of(BREAKER, LIMITER, BULKHEAD)) {
            theirs.instances(module).forEach((relaxed, block) -> names.putIfAbsent(relaxed, block.name()));
        }
        StringBuilder yaml = new StringBuilder();
        int left = names.size();
        for (Map.Entry<String, String> name : names.entrySet()) {
            if (yaml.length() >= MAX_LENGTH) {
                return yaml + "    # " + left + " more are left out. Remove the keys of those above to see them.\n";
            }
            left--;
            if (isValid(name.getValue())) {
                yaml.append("    " + heading(name.getValue()) + ":\n"
                        + service(name.getKey()).toYaml("      "));
            } else {
                remarks.note("The name '" + Section.cut(name.getValue()) + "' cannot be used here: rename it.");
            }
        }
        for (Block config : unusedConfigs.values()) {
            remarks.note("configs." + Section.cut(config.name())
                    + " is used by no instance. If an annotation names it, add an instance of that name.");
        }
        return yaml.toString();
    }

    private Section service(String name) {
        Section service = new Section(environment);
        Block namesake = theirs.configs(BREAKER).get(name);
        breaker(theirs.instances(BREAKER).getOrDefault(name, namesake), service);
        Optional.ofNullable(theirs.instances(LIMITER).get(name)).ifPresent(block -> limiter(block, service));
        Optional.ofNullable(theirs.instances(BULKHEAD).get(name)).ifPresent(block -> bulkhead(block, service));
        // Every service inherits our defaults, even one that did not inherit theirs.
        for (String key : List.copyOf(defaults.keys.keySet())) {
            if (UNSET.containsKey(key)) {
                service.keys.putIfAbsent(key, UNSET.get(key));
            } else if (!service.keys.containsKey(key) && !key.startsWith("window-")) {
                String line = key + ": " + defaults.keys.remove(key);
                defaults.note(line + " is left out here, since a service below must not inherit it.");
            }
        }
        return service;
    }

    private void breaker(@Nullable Block instance, Section section) {
        List<Block> chain = theirs.chain(BREAKER, instance, section);
        chain.forEach(block -> unusedConfigs.remove(Names.relaxed(block.name()), block));
        new BreakerKeys(new Resolved(chain, section), section).write();
    }

    private void limiter(@Nullable Block instance, Section section) {
        Resolved values = new Resolved(theirs.chain(LIMITER, instance, section), section);
        section.put("call-timeout", values.duration("timeout-duration").orElse(Duration.ofSeconds(1)));
        values.noteTheRest();
    }

    private void bulkhead(@Nullable Block instance, Section section) {
        Resolved values = new Resolved(theirs.chain(BULKHEAD, instance, section), section);
        section.put("max-concurrent-calls", values.count("max-concurrent-calls").orElse(25));
        values.durationUnlessZero("max-wait-duration").ifPresent(wait -> section.put("max-wait", wait));
        values.noteTheRest();
    }

    private static boolean isValid(String name) {
        try {
            Integration.checkName(name);
        } catch (IllegalArgumentException refused) {
            return false;
        }
        // Boot's keys cannot hold a bracket, nor YAML these other characters.
        return !name.isBlank() && name.matches("[^\\[\\]\\p{C}\\p{Zl}\\p{Zp}]+");
    }

    private static String heading(String name) {
        boolean plain = name.matches("[a-zA-Z][\\w-]*") && !name.matches("(?i)true|false|yes|no|on|off|null");
        return plain ? name : "\"[" + name.replace("\"", "\\\"") + "]\"";
    }
}
