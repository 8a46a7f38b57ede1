package dev.circuitbreaker.spring.outcomes;

import com.mongodb.ClientBulkWriteException;
import com.mongodb.MongoBulkWriteException;
import com.mongodb.MongoException;
import com.mongodb.MongoWriteConcernException;
import com.mongodb.MongoWriteException;
import com.mongodb.WriteError;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Reads MongoDB's write errors, all of which Spring Data calls a violation of integrity. Needs the driver. */
final class MongoWrites {
    private static final List<Set<Integer>> TROUBLE = List.of(
            Set.of(1, 8, 39, 8000, 14031), // storage, Atlas's quota and disk
            Set.of(146, 264, 433, 449, 462), // memory, files and overload
            Set.of(24, 50, 64, 89, 202, 262), // timeouts
            Set.of(6, 7, 133, 9001), // a shard that cannot be reached
            Set.of(91, 189, 10107, 11600, 11601, 11602, 13435, 13436)); // a shutdown, a kill or an election

    private MongoWrites() {}

    /** Whether a write was not replicated as asked, or any write failed for the server's own reasons. */
    static boolean isTrouble(Throwable cause) {
        return cause instanceof MongoWriteConcernException
                || (cause instanceof MongoBulkWriteException bulk && bulk.getWriteConcernError() != null)
                || (cause instanceof ClientBulkWriteException many
                        && !many.getWriteConcernErrors().isEmpty())
                || (cause instanceof MongoException mongo && isTrouble(mongo.getCode()))
                || errors(cause).anyMatch(error -> isTrouble(error.getCode()));
    }

    /** Whether the server turned down a document. */
    static boolean isRejection(Throwable cause) {
        return errors(cause).findAny().isPresent();
    }

    private static boolean isTrouble(int code) {
        return TROUBLE.stream().anyMatch(kind -> kind.contains(code));
    }

    private static Stream<? extends WriteError> errors(Throwable cause) {
        if (cause instanceof MongoWriteException single) {
            return Stream.of(single.getError());
        }
        if (cause instanceof MongoBulkWriteException bulk) {
            return bulk.getWriteErrors().stream();
        }
        return cause instanceof ClientBulkWriteException many
                ? many.getWriteErrors().values().stream()
                : Stream.empty();
    }
}
