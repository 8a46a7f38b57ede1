package dev.circuitbreaker.spring.fleet;

import dev.circuitbreaker.core.util.Causes;
import java.net.ConnectException;
import java.net.UnknownHostException;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.core.NestedExceptionUtils;

/** Redis did not answer in time, or answered with an error. */
final class Unavailable extends Exception {
    private static final Pattern DENIED = Pattern.compile("NOAUTH|WRONGPASS|NOPERM|DENIED|ERR ");

    /** The command that Redis itself names, or that the script adds in brackets. */
    private static final Pattern COMMAND = Pattern.compile("(?:run the '|\\[)(\\w+)(?:' command|])");

    Unavailable(String why) {
        super(inWords(why));
    }

    Unavailable(Throwable cause) {
        super(
                inWords(String.valueOf(
                        NestedExceptionUtils.getMostSpecificCause(cause).getMessage())),
                cause);
    }

    /** Operators read this on the dashboard. */
    private static String inWords(String error) {
        if (error.matches(".*(NOPERM|ACL failure|user executing the script).*")) {
            Matcher command = COMMAND.matcher(error);
            return error.contains("key") || !command.find()
                    ? "its ACL keeps this user from the keys circuit-breaker:*"
                    : "its ACL keeps this user from the command "
                            + command.group(1).toUpperCase(Locale.ROOT);
        }
        if (error.contains("OOM ")) {
            return "it is out of memory";
        }
        if (error.contains("READONLY ")) {
            return "it is a read-only replica";
        }
        return error.matches("(NOAUTH|WRONGPASS).*") ? "it does not accept the user name and password" : error;
    }

    /** Returns whether the answer was a clear no, which waiting would not change. Silence and a loading Redis are not. */
    boolean isRefusal() {
        // A client that has tried several nodes attaches their failures as suppressed.
        return Causes.of(this)
                .skip(1)
                .flatMap(cause -> Stream.concat(
                        Stream.of(cause), Stream.of(cause.getSuppressed()).flatMap(Causes::of)))
                .anyMatch(Unavailable::refuses);
    }

    private static boolean refuses(Throwable cause) {
        String message = String.valueOf(cause.getMessage());
        return (cause instanceof ConnectException && !message.contains("timed out"))
                || cause instanceof UnknownHostException
                // A connection factory that has not been started.
                || cause.getClass() == IllegalStateException.class
                || DENIED.matcher(message).lookingAt();
    }
}
