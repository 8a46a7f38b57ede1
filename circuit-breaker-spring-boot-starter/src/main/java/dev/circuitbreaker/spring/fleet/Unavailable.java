package dev.circuitbreaker.spring.fleet;

import dev.circuitbreaker.spring.setup.Causes;
import java.net.ConnectException;
import java.net.UnknownHostException;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.core.NestedExceptionUtils;

/** Redis did not answer in time, or answered with an error. */
final class Unavailable extends Exception {
    private static final Pattern DENIED = Pattern.compile("NOAUTH|WRONGPASS|NOPERM|DENIED|ERR ");

    Unavailable(String why) {
        super(why);
    }

    Unavailable(Throwable cause) {
        super(NestedExceptionUtils.getMostSpecificCause(cause).toString(), cause);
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
