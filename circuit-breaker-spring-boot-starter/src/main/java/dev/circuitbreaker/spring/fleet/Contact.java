package dev.circuitbreaker.spring.fleet;

import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Whether Redis answers and whether the holds have been read, with one log line for each change. One thread writes at a time. */
final class Contact {
    private static final Log LOG = LogFactory.getLog(Member.class);
    /** If Redis is back empty, the other instances need about this many polls to notice, and put the holds back. */
    private static final int POLLS_TO_REFILL = 4;

    private volatile boolean connected;
    private volatile boolean holdsRead;
    /** Why Redis cannot be used, once that has been logged. */
    private volatile @Nullable String problem;

    private int doubtfulPolls;

    boolean isConnected() {
        return connected;
    }

    boolean hasReadHolds() {
        return holdsRead;
    }

    @Nullable
    String problem() {
        return problem;
    }

    void answered(boolean withCommands) {
        if (!holdsRead) {
            holdsRead = withCommands || doubtfulPolls-- == 0;
        }
        if (problem != null) {
            LOG.info("The circuit breaker fleet has Redis again");
        }
        problem = null;
        connected = true;
    }

    void failed(Exception why) {
        if (problem == null) {
            LOG.warn(
                    holdsRead
                            ? "The circuit breaker fleet can no longer use Redis (" + why.getMessage()
                                    + "). Breakers still protect and keep their holds, but commands stay on one instance"
                            : "The circuit breaker fleet cannot use Redis (" + why.getMessage()
                                    + "). This instance has not read the holds in force, so it may make calls that"
                                    + " the fleet has stopped. Breakers still protect, and it keeps trying");
        }
        problem = String.valueOf(why.getMessage());
        connected = false;
        doubtfulPolls = POLLS_TO_REFILL;
    }
}
