package dev.circuitbreaker.spring.autoconfigure;

import dev.circuitbreaker.spring.setup.Library;
import dev.circuitbreaker.spring.setup.Names;
import dev.circuitbreaker.spring.setup.SetupException;
import dev.circuitbreaker.spring.setup.Warnings;
import java.util.LinkedHashSet;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.EnumerablePropertySource;
import org.springframework.core.env.PropertySource;
import org.springframework.core.env.SystemEnvironmentPropertySource;

/** Reads service names from the raw property names, which show what Boot's map binding would mangle or miss. */
final class Spellings {
    private static final Pattern IN_FILE = Pattern.compile(
            "circuit[-_]?breaker\\.services(?:\\.?\\[(.+?)]|\\.([^.\\[]+)).*", Pattern.CASE_INSENSITIVE);
    private static final Pattern MISPLACED = Pattern.compile(
            "((?:.+\\.)?circuit[-_]?breakers?)\\.(?:services|defaults)[.\\[].*", Pattern.CASE_INSENSITIVE);
    private static final String KEYS = Setting.ALL.stream()
            .map(setting -> setting.key().toUpperCase(Locale.ROOT).replace('-', '_'))
            .collect(Collectors.joining("|", "(?:", ")"));
    private static final String INDEX = "(?:_\\d+_?)?";
    private static final Pattern VARIABLE = Pattern.compile("CIRCUIT_?BREAKER_(SERVICES|DEFAULTS)_.*");
    private static final Pattern JOINED_VARIABLE =
            Pattern.compile("CIRCUITBREAKER_(?:SERVICES_[^_]+|DEFAULTS)_" + KEYS.replace("_", "") + INDEX);
    private static final Pattern SPLIT_VARIABLE =
            Pattern.compile("CIRCUIT_BREAKER_(?:SERVICES_([A-Z0-9]\\w*?)|DEFAULTS)_" + KEYS + INDEX);

    private final Set<String> inFiles = new LinkedHashSet<>();
    private final Set<String> inSplitVariables = new LinkedHashSet<>();

    private final Warnings warnings;

    Spellings(ConfigurableEnvironment environment, Warnings warnings) {
        this.warnings = warnings;
        boolean hasTheirs = false;
        for (PropertySource<?> source : environment.getPropertySources()) {
            String[] keys =
                    source instanceof EnumerablePropertySource<?> listed ? listed.getPropertyNames() : new String[0];
            for (String key : keys) {
                String lower = key.toLowerCase(Locale.ROOT);
                hasTheirs |= lower.startsWith("resilience4j.") || lower.startsWith("resilience4j_");
                if (lower.contains("circuit") && source instanceof SystemEnvironmentPropertySource) {
                    readVariable(key);
                } else if (lower.contains("circuit")) {
                    readKey(key);
                }
            }
        }
        if (hasTheirs && !Library.RESILIENCE4J.isPresent()) {
            warnings.warn(
                    "The keys under resilience4j are ignored, since that library is not on the class path.",
                    "Start with circuit-breaker.defaults.preset=adaptive and a call-timeout for each service, and remove them."
                            + " The manual's page on Resilience4j has a table of keys.");
        }
    }

    /** Returns the names in files and arguments. Unlike an environment variable's, these are spelt in full. */
    Set<String> inFiles() {
        return inFiles;
    }

    /** Returns the names in variables like {@code CIRCUIT_BREAKER_SERVICES_A_B_PRESET}: Boot binds those only if asked by name. */
    Set<String> inSplitVariables() {
        return inSplitVariables;
    }

    static String bracketed(String name) {
        return "Put the name in brackets: \"[" + name + "]\" in YAML, or circuit-breaker.services[" + name
                + "] in a properties file, where a colon is written \\:.";
    }

    private void readKey(String key) {
        Matcher misplaced = MISPLACED.matcher(key);
        if (misplaced.matches() && !Names.relaxed(misplaced.group(1)).equals("circuitbreaker")) {
            warnings.warn(
                    "No circuit breaker reads the keys under " + misplaced.group(1) + ".",
                    "Settings go under circuit-breaker.defaults or circuit-breaker.services.<name>.");
        }
        Matcher match = IN_FILE.matcher(key);
        if (match.matches()) {
            String plain = match.group(2);
            if (plain != null && !plain.matches("[\\w-]+")) {
                throw new SetupException(
                        "The service name in " + key + " has characters that Spring Boot drops.", bracketed(plain));
            }
            inFiles.add(plain != null ? plain : match.group(1));
        }
    }

    private void readVariable(String variable) {
        String upper = variable.toUpperCase(Locale.ROOT);
        Matcher split = SPLIT_VARIABLE.matcher(upper);
        if (split.matches() && split.group(1) != null) {
            inSplitVariables.add(split.group(1).toLowerCase(Locale.ROOT).replace('_', '-'));
        } else if (VARIABLE.matcher(upper).matches()
                && !split.matches()
                && !JOINED_VARIABLE.matcher(upper).matches()) {
            warnings.warn(
                    "Environment variable " + variable + " matches no setting.",
                    "Split all of its words or none, as in CIRCUIT_BREAKER_SERVICES_MY_API_OPEN_TIMEOUT"
                            + " or CIRCUITBREAKER_SERVICES_MYAPI_OPENTIMEOUT.");
        }
    }
}
