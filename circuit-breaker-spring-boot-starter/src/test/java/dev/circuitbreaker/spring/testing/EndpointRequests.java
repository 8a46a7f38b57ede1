package dev.circuitbreaker.spring.testing;

import org.springframework.util.ClassUtils;

/** Boot's {@code EndpointRequest}, which is in another package on each line. */
public final class EndpointRequests {
    private static final String BOOT_3 =
            "org.springframework.boot.actuate.autoconfigure.security.servlet.EndpointRequest";
    private static final String BOOT_4 =
            "org.springframework.boot.security.autoconfigure.actuate.web.servlet.EndpointRequest";

    private EndpointRequests() {}

    public static Class<?> onServlet() {
        return ClassUtils.resolveClassName(ClassUtils.isPresent(BOOT_4, null) ? BOOT_4 : BOOT_3, null);
    }

    public static Class<?> onWebFlux() {
        return ClassUtils.resolveClassName(onServlet().getName().replace("servlet", "reactive"), null);
    }
}
