package dev.circuitbreaker.spring.outcomes;

import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.ClientBulkWriteException;
import com.mongodb.MongoBulkWriteException;
import com.mongodb.MongoException;
import com.mongodb.MongoWriteConcernException;
import com.mongodb.MongoWriteException;
import com.mongodb.ServerAddress;
import com.mongodb.WriteError;
import com.mongodb.bulk.BulkWriteError;
import com.mongodb.bulk.BulkWriteResult;
import com.mongodb.bulk.WriteConcernError;
import dev.circuitbreaker.core.Outcome;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.dao.DataIntegrityViolationException;
import org.springframework.data.mongodb.BulkOperationException;
import org.springframework.data.mongodb.core.MongoExceptionTranslator;

/** The driver's exceptions, bare and as Spring Data translates them. */
class MongoOutcomesTest {
    private static final ServerAddress SERVER = new ServerAddress();
    private static final int DUPLICATE = 11000;
    private static final WriteConcernError LATE =
            new WriteConcernError(64, "WriteConcernTimeout", "waiting for replication timed out", new BsonDocument());

    private static MongoBulkWriteException bulk(WriteConcernError concern, int... codes) {
        List<BulkWriteError> errors = IntStream.range(0, codes.length)
                .mapToObj(i -> new BulkWriteError(codes[i], "error", new BsonDocument(), i))
                .toList();
        return new MongoBulkWriteException(BulkWriteResult.unacknowledged(), errors, concern, SERVER, Set.of());
    }

    private static Throwable translated(MongoException thrown) {
        return new MongoExceptionTranslator().translateExceptionIfPossible(thrown);
    }

    private static void assertCounts(Outcome outcome, MongoException... exceptions) {
        for (MongoException thrown : exceptions) {
            assertThat(List.of(thrown, translated(thrown)))
                    .allSatisfy(form ->
                            assertThat(new DatabaseOutcomes().ofException(form)).isEqualTo(outcome));
        }
    }

    @ParameterizedTest
    @CsvSource({
        "OutOfDiskSpace, 14031, true",
        "ExceededMemoryLimit, 146, true",
        "LockTimeout, 24, true",
        "MaxTimeMSExpired, 50, true",
        "InterruptedDueToReplStateChange, 11602, true",
        "DuplicateKey, 11000, false",
        "DocumentValidationFailure, 121, false",
        "ImmutableField, 66, false"
    })
    void aWriteErrorCountsByItsCode(String name, int code, boolean fails) {
        Outcome outcome = fails ? Outcome.UNAVAILABLE : Outcome.SUCCESS;
        WriteError error = new WriteError(code, name, new BsonDocument());
        MongoWriteException single = new MongoWriteException(error, SERVER, Set.of());
        assertThat(translated(single)).isInstanceOf(DataIntegrityViolationException.class);
        assertCounts(
                outcome,
                single,
                bulk(null, code),
                bulk(null, DUPLICATE, code),
                new ClientBulkWriteException(null, null, Map.of(0, error), null, SERVER));
        assertThat(new DatabaseOutcomes().ofException(new BulkOperationException(name, bulk(null, code))))
                .isEqualTo(outcome);
    }

    @Test
    void aReplicationTimeoutIsAFailure() {
        assertThat(new DatabaseOutcomes().ofException(new DataIntegrityViolationException("late", bulk(LATE))))
                .isEqualTo(Outcome.UNAVAILABLE);
        assertCounts(
                Outcome.UNAVAILABLE,
                new MongoWriteConcernException(LATE, null, SERVER, Set.of()),
                bulk(LATE),
                bulk(LATE, DUPLICATE),
                new ClientBulkWriteException(null, List.of(LATE), null, null, SERVER));
    }
}
