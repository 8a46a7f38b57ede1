package dev.circuitbreaker.spring.actuate;

import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.actuate.endpoint.EndpointId;
import org.springframework.boot.actuate.endpoint.web.PathMappedEndpoints;
import org.springframework.util.function.SingletonSupplier;

/** Tells the endpoint's requests from others by their path, for filters that run before a request is routed. */
final class EndpointPath {
    /** Found on first use, since filters are made before the endpoints. It is empty if the endpoint is not on the web. */
    private final Supplier<List<String>> roots;

    EndpointPath(ObjectProvider<PathMappedEndpoints> endpoints) {
        roots = SingletonSupplier.of(() -> endpoints.stream()
                .flatMap(all -> Stream.of(BreakersEndpoint.ID, BreakersEndpoint.SECOND_ID)
                        .filter(id -> isOurs(all, id))
                        .map(id -> all.getPath(EndpointId.of(id))))
                .filter(Objects::nonNull)
                .map(path -> path.replaceAll("/+", "/").replaceFirst("/$", ""))
                .toList());
    }

    /** Beside Resilience4j, the usual id is that library's. */
    private static boolean isOurs(PathMappedEndpoints all, String id) {
        return id.equals(BreakersEndpoint.SECOND_ID)
                || all.getEndpoint(EndpointId.of(BreakersEndpoint.SECOND_ID)) == null;
    }

    /** Returns the breaker that a decoded path names, an empty text for the list, or null if it is not the endpoint's. */
    @Nullable
    String nameIn(String path) {
        for (String root : roots.get()) {
            if (path.equals(root)) {
                return "";
            }
            if (path.startsWith(root) && path.lastIndexOf('/') == root.length() && !path.endsWith("/")) {
                return path.substring(root.length() + 1);
            }
        }
        return null;
    }

    /** Returns whether a whole URL leads to the list, which is also the page. */
    boolean isList(String url) {
        return roots.get().stream().anyMatch(url.split("\\?", 2)[0]::endsWith);
    }
}
