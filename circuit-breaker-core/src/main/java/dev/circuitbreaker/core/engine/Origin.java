package dev.circuitbreaker.core.engine;

import java.net.URI;
import org.jspecify.annotations.Nullable;

/** Where a failure came from, as far as is known. */
public record Origin(@Nullable Integer status, @Nullable String host) {
    public static final Origin UNKNOWN = new Origin(null, null);

    private static final int MAX_HOST = 260;

    /** Takes only the host and port, since the rest of an address can hold secrets. */
    public static @Nullable String hostOf(@Nullable URI address) {
        String authority = address == null ? null : address.getRawAuthority();
        String host = authority == null ? null : authority.substring(authority.lastIndexOf('@') + 1);
        return host == null || host.length() > MAX_HOST ? null : host;
    }
}
