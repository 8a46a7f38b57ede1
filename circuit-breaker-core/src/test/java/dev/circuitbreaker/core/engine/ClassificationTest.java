package dev.circuitbreaker.core.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitBreakerSnapshot;
import dev.circuitbreaker.core.testing.Fixture;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.UncheckedIOException;
import java.net.ConnectException;
import java.net.SocketTimeoutException;
import java.nio.channels.ClosedByInterruptException;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;

class ClassificationTest extends Fixture {
    private String count(CircuitBreakerConfig.Builder config, Throwable thrown) {
        CircuitBreaker breaker = breaker(config);
        callThrowing(breaker, thrown);
        CircuitBreakerSnapshot seen = breaker.snapshot();
        assertThat(seen.successes() + seen.failures() + seen.ignored()).isEqualTo(1);
        return seen.successes() == 1 ? "success" : seen.failures() == 1 ? "failure" : "ignored";
    }

    @Test
    void listsMatchSubclassesAndCausesAndIgnoringWins() {
        var lists = config().recordExceptions(IOException.class).ignoreExceptions(FileNotFoundException.class);
        assertThat(count(lists, new ConnectException())).isEqualTo("failure");
        assertThat(count(lists, new UncheckedIOException(new ConnectException())))
                .isEqualTo("failure");
        assertThat(count(lists, new IOException(new FileNotFoundException()))).isEqualTo("ignored");
        assertThat(count(lists, new IllegalStateException())).isEqualTo("success");
    }

    @Test
    void onlyTheCallersOwnCancellationIsIgnored() {
        assertThat(count(config(), new CancellationException())).isEqualTo("failure");
        assertThat(count(config(), new ExecutionException(new InterruptedException())))
                .isEqualTo("failure");

        Thread.currentThread().interrupt();
        String whileInterrupted = count(config(), new CancellationException());
        assertThat(Thread.interrupted()).isTrue();
        assertThat(whileInterrupted).isEqualTo("ignored");
    }

    @Test
    void abandonedCallsSayNothingOfTheService() {
        assertThat(List.of(
                        new StackOverflowError(),
                        new InterruptedException(),
                        new InterruptedIOException(),
                        new ClosedByInterruptException(),
                        new IllegalStateException(new InterruptedException()),
                        open(breaker(config())).refusal()))
                .allSatisfy(thrown -> assertThat(count(config(), thrown)).isEqualTo("ignored"));
    }

    @Test
    void timeoutsFailWhateverTheyExtend() {
        class ConnectTimeoutException extends InterruptedIOException {}
        assertThat(List.of(
                        new SocketTimeoutException(),
                        new ConnectTimeoutException(),
                        new InterruptedIOException("timeout"),
                        new UncheckedIOException(new SocketTimeoutException()),
                        new TimeoutException().initCause(new CancellationException())))
                .allSatisfy(thrown -> assertThat(count(config(), thrown)).isEqualTo("failure"));
    }

    @Test
    void aCircularCauseChainEnds() {
        Exception first = new Exception();
        first.initCause(new Exception(first));
        assertThat(count(config(), first)).isEqualTo("failure");
    }
}
