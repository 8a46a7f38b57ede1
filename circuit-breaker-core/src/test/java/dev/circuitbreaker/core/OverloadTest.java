package dev.circuitbreaker.core;

import static dev.circuitbreaker.core.CircuitState.CLOSED;
import static dev.circuitbreaker.core.CircuitState.HALF_OPEN;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The adaptive preset against a service whose health depends on the calls that it is sent. */
@Tag("slow")
class OverloadTest extends Fixture {
    private final List<CircuitBreaker> breakers = new ArrayList<>(List.of(breaker(config().adaptive())));
    private final CircuitBreaker breaker = breakers.get(0);
    private final SimulatedService service = new SimulatedService(clock, breakers);

    private void assertRecovers(double perSecond) {
        service.run(perSecond, 30);
        assertThat(service.run(perSecond, 5).refused()).isZero();
        assertThat(breakers).allSatisfy(each -> {
            assertThat(each.getState()).isEqualTo(CLOSED);
            assertThat(each.snapshot().limit()).isEmpty();
        });
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 4, 30})
    void instancesShareWhatAnOverloadedServiceCanCarry(int instances) {
        IntStream.range(1, instances).forEach(i -> breakers.add(breaker(config().adaptive())));
        service.run(250, 20);
        assertThat(service.run(750, 30).served()).isGreaterThan((int) (0.8 * service.capacity(30)));
        assertThat(service.run(750, 20).served()).isGreaterThan((int) (0.97 * service.capacity(20)));
        assertThat(breakers).allSatisfy(each -> {
            assertThat(each.getState()).isEqualTo(HALF_OPEN);
            assertThat(each.snapshot().reason()).startsWith("overloaded: it sends");
        });
        assertThat(breakers.stream()
                        .mapToInt(each -> each.snapshot().limit().orElseThrow())
                        .sum())
                .as("a queue of about half a second")
                .isBetween(120, 230);
        assertRecovers(250);
    }

    @Test
    void aSlowDatabaseIsLimitedLongBeforeAnyTimeout() {
        service.workers = 10;
        service.work = 0.02;
        service.timeout = 30;
        service.run(100, 20);
        service.work = 0.3;
        service.run(100, 2);
        assertThat(changes.get(0).reason())
                .matches("\\d\\d+ calls have piled up, as \\d\\d+ a second arrive and \\d\\d are answered,"
                        + " though a success usually takes 2\\dms");
        assertThat(service.run(100, 60).served()).isGreaterThan((int) (0.93 * service.capacity(60)));
        assertThat(breaker.snapshot().limit().orElseThrow()).isBetween(10, 25);
        assertThat(breaker.snapshot().failures()).isZero();
        service.work = 0.02;
        assertRecovers(100);
    }

    @Test
    void aServiceThatShedsLoadIsKeptBusy() {
        service.queueLimit = 10;
        service.run(250, 10);
        assertThat(service.run(1000, 20).served()).isGreaterThan((int) (0.95 * service.capacity(20)));
        assertRecovers(250);
    }

    @Test
    void aServiceThatComesBackColdIsNotFlooded() {
        service.run(250, 20);
        service.errors = 1;
        assertThat(service.run(250, 10).percentRefused()).isGreaterThan(97);
        service.errors = 0;
        service.work = 0.4;
        assertThat(service.run(250, 30).served()).isGreaterThan((int) (0.7 * service.capacity(30)));
        service.work = 0.05;
        assertRecovers(250);
    }

    @ParameterizedTest
    @CsvSource({"1000,0.05", "50,0.5", "250,0.5"})
    void aServiceThatIsOnlyBusierOrSlowerIsLeftAlone(double perSecond, double work) {
        service.workers = 10_000;
        service.timeout = 10;
        service.run(50, 20);
        service.work = work;
        service.run(perSecond, 20);
        assertThat(changes).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"500,0.2,0.005,0.5", "1000,0.05,0.005,1", "270,0.26,0.2,2.2", "100,0.3,5,0.05"})
    void errorsThatComeSoonerOrLaterThanSuccessesAreNoOutage(
            double perSecond, double errors, double errorLatency, double work) {
        service.workers = 10_000;
        service.timeout = 60;
        service.work = work;
        service.errorLatency = errorLatency;
        service.errors = errors;
        assertThat(service.run(perSecond, 30).refused()).isZero();
        service.errors = 1;
        service.run(perSecond, 10);
        assertThat(changes).isNotEmpty();
        service.errors = errors;
        service.run(perSecond, 20);
        assertThat(service.run(perSecond, 20).percentRefused()).isLessThan(1);
    }

    @Test
    void aPartialHangOpensItBeforeAnyCallHasFailed() {
        service.run(100, 20);
        service.errors = 0.9;
        service.errorLatency = 10;
        service.run(100, 3);
        assertThat(changes).isNotEmpty();
        assertThat(breaker.snapshot().failures()).isZero();
        assertThat(service.run(100, 60).percentRefused()).isGreaterThan(95);
        service.errors = 0;
        assertRecovers(100);
    }
}
