package dev.circuitbreaker.spring.migration;

import dev.circuitbreaker.spring.setup.Names;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.EnumerablePropertySource;
import org.springframework.core.env.PropertySource;
import org.springframework.core.env.SystemEnvironmentPropertySource;

/** Resilience4j's keys as text, whatever their spelling. Boot's binder would stop at the first bad value. */
final class TheirKeys {
    static final String BREAKER = "circuitbreaker";
    static final String LIMITER = "timelimiter";
    static final String BULKHEAD = "bulkhead";

    private static final String PREFIX = "resilience4j";
    private static final Pattern IN_FILE = Pattern.compile(
            "(?is)resilience4j\\.([\\w-]+)\\.(instances|backends|configs)(?:\\.?\\[(.+?)]|\\.([^.\\[]+))(?:\\.(.+?)(\\[\\d+])?)?");
    /** Only the first word of a key tells where a name with underscores ends. */
    private static final Pattern VARIABLE =
            Pattern.compile("(?i)resilience4j_(\\w+?)_(instances|backends|configs)_()(\\w+?)_((?:"
                    + "allow_?health|automatic_?transition|base_?config|cancel_?running|enable_?(?:exp|random)"
                    + "|event_?consumer|exponential_?(?:back|max)|failure_?rate|ignore_?(?:class|exception)"
                    + "|initial_?state|max_?(?:concurrent|wait)|minimum_?number|permitted_?number|randomized_?wait"
                    + "|record_?(?:exceptions|failure|result)|register_?health|sliding_?window|slow_?call"
                    + "|timeout_?duration|transition_?to|wait_?duration|writable_?stack)\\w*?)(_\\d+_?)?");

    /** One key as the user wrote it. The items of a list are joined by commas. */
    record Value(String key, String text, String source) {
        /** A weaker source adds nothing to a list. */
        Value with(Value item) {
            return source.equals(item.source) ? new Value(key, text + "," + item.text, source) : this;
        }
    }

    /** An instance or a config. Its values are under their relaxed keys. */
    record Block(boolean isConfig, String name, Map<String, Value> values) {}

    private final Map<String, Map<String, Block>> groups = new HashMap<>();
    private final Set<String> others = new LinkedHashSet<>();
    private boolean hasBreakers;

    TheirKeys(ConfigurableEnvironment environment) {
        for (PropertySource<?> source : environment.getPropertySources()) {
            if (source instanceof EnumerablePropertySource<?> listed) {
                for (String key : listed.getPropertyNames()) {
                    if (key.regionMatches(true, 0, PREFIX, 0, PREFIX.length())) {
                        read(key, source);
                    }
                }
            }
        }
    }

    private void read(String key, PropertySource<?> source) {
        hasBreakers |= Names.relaxed(key).replace(".", "").startsWith(PREFIX + BREAKER);
        boolean variable = source instanceof SystemEnvironmentPropertySource;
        Matcher match = (variable && !key.contains(".") ? VARIABLE : IN_FILE).matcher(key);
        if (!match.matches() || !List.of(BREAKER, LIMITER, BULKHEAD).contains(Names.relaxed(match.group(1)))) {
            others.add(key);
            return;
        }
        String written = match.group(4) != null ? match.group(4) : match.group(3);
        String name = variable ? written.toLowerCase(Locale.ROOT).replace('_', '-') : written;
        boolean config = match.group(2).equalsIgnoreCase("configs");
        Map<String, Block> group = group(Names.relaxed(match.group(1)), config);
        Block block = group.computeIfAbsent(Names.relaxed(name), unused -> new Block(config, name, new TreeMap<>()));
        if (!variable) { // A file spells a name in full, and a variable cannot.
            group.put(Names.relaxed(name), new Block(config, name, block.values()));
        }
        if (match.group(5) != null) {
            boolean item = match.group(6) != null;
            Value value = new Value(match.group(5), Objects.toString(source.getProperty(key), ""), source.getName());
            block.values().merge(Names.relaxed(value.key()), value, (first, next) -> item ? first.with(next) : first);
        }
    }

    private Map<String, Block> group(String module, boolean configs) {
        return groups.computeIfAbsent(module + (configs ? ".configs" : ".instances"), unused -> new LinkedHashMap<>());
    }

    boolean hasBreakers() {
        return hasBreakers;
    }

    /** Returns the keys that belong to no breaker, time limiter or bulkhead. */
    Set<String> others() {
        return others;
    }

    Map<String, Block> instances(String module) {
        return group(module, false);
    }

    Map<String, Block> configs(String module) {
        return group(module, true);
    }

    /** Returns the blocks that Resilience4j 2.4 reads for an instance, or for any other name, the strongest first. */
    List<Block> chain(String module, @Nullable Block instance, Section notes) {
        Map<String, Block> configs = configs(module);
        List<Block> chain = new ArrayList<>();
        Block block = instance != null ? instance : configs.get("default");
        while (block != null && !chain.contains(block)) {
            chain.add(block);
            Value base = block.values().get("baseconfig");
            Block namesake = configs.get(Names.relaxed(block.name()));
            if (base != null && !base.text().isBlank()) {
                block = configs.get(Names.relaxed(notes.resolve(base)));
                if (block == null || chain.contains(block)) {
                    notes.note(base, "names no config, or goes in a circle");
                }
            } else {
                // A breaker's named config does not inherit from the default one. The other modules' do.
                block = module.equals(BREAKER) && namesake != null ? namesake : configs.get("default");
            }
        }
        return chain;
    }
}
