package dev.circuitbreaker.core.rules.adaptive;

import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.engine.Call;
import dev.circuitbreaker.core.engine.Ending;
import dev.circuitbreaker.core.engine.Gate;
import dev.circuitbreaker.core.testing.Fixture;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The adaptive preset lets go of a service that has capacity to spare, however slow its calls are. */
class LetsGoTest extends Fixture {
    /** As the manual states it. */
    private static final int DURATIONS_TO_CLOSE = 150;

    private CircuitBreaker breaker;
    private SimulatedService service;

    private void start(double timeout, boolean known) {
        CircuitBreakerConfig.Builder config = config().adaptive();
        breaker = breaker(known ? config.callTimeout(Duration.ofMillis((long) (timeout * 1000))) : config);
        service = new SimulatedService(clock, List.of(breaker));
        service.timeout = timeout;
        service.workers = 100_000;
        service.sigma = 0.03;
    }

    static IntStream seeds() {
        return IntStream.range(0, Boolean.getBoolean("thorough") ? 1000 : 60);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    @Tag("model")
    void afterAnyHistoryItClosesAndStaysClosed(int seed) {
        SplittableRandom random = new SplittableRandom(seed);
        double timeout = 0.5 * Math.pow(60, random.nextDouble());
        start(timeout, random.nextBoolean());
        for (int spell = random.nextInt(1, 6); spell > 0; spell--) {
            service.work = timeout * 0.01 * Math.pow(80, random.nextDouble());
            service.sigma = random.nextDouble(0.9);
            service.workers = random.nextInt(2, 60);
            service.errors = random.nextInt(4) == 0 ? Math.min(1, random.nextDouble(2)) : 0;
            service.hangs = random.nextInt(4) == 0 ? Math.min(1, random.nextDouble(2)) : 0;
            service.run(
                    service.capacity(1) * random.nextDouble(0.2, 3),
                    Math.min(timeout * random.nextDouble(1, 10), 150 * service.work));
        }

        service.workers = 100_000;
        service.errors = 0;
        service.hangs = 0;
        service.sigma = 0.03;
        service.work = timeout * random.nextDouble(0.1, 0.85);
        double rate = 2 * Math.pow(50, random.nextDouble()) / service.work;
        service.run(rate, DURATIONS_TO_CLOSE * service.work);

        assertThat(breaker.getState()).isEqualTo(CircuitState.CLOSED);
        assertThat(service.run(rate, 100 * service.work).refused()).isZero();
    }

    @Test
    void callsThatTakeOverHalfTheTimeoutAreAllServedSoonAfterAHang() {
        start(2, true);
        service.work = 1.2;
        service.run(20, 30);
        service.hangs = 1;
        service.run(20, 4);
        service.hangs = 0;
        service.run(20, 8);
        assertThat(service.run(20, 120).refused()).isZero();
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 5})
    void aReportThatStartsIsNeverRefused(int timeout) {
        start(timeout, true);
        service.work = 0.02;
        service.run(5, 60);
        service.work = 1.2;
        assertThat(service.run(40, 180).refused()).isZero();
    }

    @Test
    void whenNearlyAllCallsFailSlowlyFewWait() {
        start(30, false);
        service.run(200, 10);
        service.errors = 0.9;
        service.errorLatency = 2;
        service.run(200, 10);
        assertThat(service.run(200, 30).percentRefused()).isGreaterThan(80);
        assertThat(breaker.snapshot().reason()).contains("calls fail after 2s");

        service.errors = 0;
        service.run(200, 10);
        assertThat(breaker.getState()).isEqualTo(CircuitState.CLOSED);
    }

    @Test
    void theFirstGoodCallAfterAnIdleSpellReadsAsRecovering() {
        start(2, true);
        service.run(5, 30);
        service.hangs = 1;
        service.run(5, 5);
        clock.seconds(1);
        service.run(0.001, 1.1);
        assertThat(breaker.snapshot().reason()).contains("calls time out after 2s");

        service.hangs = 0;
        service.run(0.001, 60);
        service.run(0.001, 1);
        assertThat(breaker.snapshot().reason()).doesNotContain("time out");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aConnectionThatIsMerelyHeldIsNoSlowCall(boolean adaptive) {
        CircuitBreakerConfig.Builder config =
                config().callTimeout(Duration.ofSeconds(2)).slowCallThreshold(Duration.ofSeconds(1));
        breaker = breaker(adaptive ? config.adaptive() : config);
        for (int i = 0; i <= 100; i++) {
            Call loan = Gate.of(breaker).enter(Call.Style.LOAN);
            loan.lent();
            for (int statement = 0; statement < 2; statement++) {
                loan.setBusy(true);
                clock.millis(i < 100 ? 5 : 600);
                loan.setBusy(false);
                clock.seconds(3);
            }
            loan.end(Ending.Known.SUCCEEDED);
        }
        assertThat(changes).isEmpty();
        assertThat(breaker.snapshot().failures())
                .as("only the last, whose statements were slow")
                .isOne();
    }
}
