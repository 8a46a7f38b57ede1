package dev.circuitbreaker.core.engine;

import org.jspecify.annotations.Nullable;

/** How a call ended, as the evidence on which its breaker judges it. */
public sealed interface Ending {
    /** It returned a value. */
    record Returned(@Nullable Object value) implements Ending {}

    /** It threw, or is to be judged as if it had. */
    record Threw(Throwable thrown) implements Ending {}

    /** It failed, whatever the settings say of the exception. */
    record Failed(@Nullable Throwable cause) implements Ending {}

    /** The endings that need no judging. */
    enum Known implements Ending {
        SUCCEEDED,
        /** Its own caller gave it up. That is ignored, though the adaptive policy may see a timeout in it. */
        CANCELLED,
        /** It says nothing of the service, as when the application's own code fails before a request is sent. */
        UNRELATED
    }
}
