package dev.circuitbreaker.spring.autoconfigure;

import dev.circuitbreaker.spring.setup.SetupException;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Which service has listed which host. An entry is {@code host:port}, or a host alone for all its other ports. */
final class Hosts {
    private static final Pattern ENTRY = Pattern.compile("([a-z0-9_.-]+|\\[[0-9a-f:.]+])(:[1-9]\\d{0,4})?");

    private final Map<String, String> services = new HashMap<>();

    void add(String service, String path, String written) {
        String entry = written.strip().toLowerCase(Locale.ROOT);
        if (!ENTRY.matcher(entry).matches()) {
            throw new SetupException(
                    path + ".hosts has '" + written + "', which is not a host.",
                    "Write a host or host:port, such as api.example.com:443, with no scheme, path or wildcard.");
        }
        String other = services.putIfAbsent(entry, service);
        if (other != null && !other.equals(service)) {
            throw new SetupException(
                    "The host " + entry + " is listed under both '" + other + "' and '" + service + "'.",
                    "Remove it from the hosts of one of them.");
        }
    }

    @Nullable
    String serviceOf(String host, int port) {
        String exact = services.get(host + ":" + port);
        return exact != null ? exact : services.get(host);
    }
}
