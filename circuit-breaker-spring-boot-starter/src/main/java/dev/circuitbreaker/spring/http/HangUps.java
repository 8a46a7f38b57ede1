package dev.circuitbreaker.spring.http;

import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;

/**
 * Internal. Tells that the application's own client has gone, in mid-download or mid-upload. A dependency's lost connection
 * has the same types and messages, so this goes by whose code threw the exception.
 */
public final class HangUps {
    private static final String FROM_SPRING_MVC =
            "org.springframework.web.context.request.async.AsyncRequestNotUsableException";
    private static final String FROM_NETTY = "reactor.netty.channel.AbortedException";

    private static final List<String> SERVERS = List.of(
            "org.apache.catalina.connector.",
            "org.apache.coyote.",
            "org.apache.tomcat.util.net.",
            "org.eclipse.jetty.server.",
            "io.undertow.server.",
            "reactor.netty.http.server.",
            "org.springframework.http.server.");
    /** Code that both servers and clients use to reach a socket. */
    private static final List<String> SHARED = List.of("java.", "jdk.", "sun.", "reactor.netty.channel.");

    private HangUps() {}

    /** Looks at this exception, and not at its causes. */
    public static boolean isOne(Throwable thrown) {
        String type = thrown.getClass().getName();
        if (!(thrown instanceof IOException) && !type.equals(FROM_NETTY)) {
            return false;
        }
        return type.equals(FROM_SPRING_MVC)
                || Stream.of(thrown.getStackTrace())
                        .map(StackTraceElement::getClassName)
                        .dropWhile(name -> SHARED.stream().anyMatch(name::startsWith))
                        .limit(1)
                        .anyMatch(name -> SERVERS.stream().anyMatch(name::startsWith));
    }
}
