package dev.circuitbreaker.core.rules;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;

/** Both windows against a plain list of everything that happened. */
class WindowModelTest {
    private record Call(long at, boolean failed) {}

    private static Window.Counts count(List<Call> calls) {
        return new Window.Counts(
                calls.size(), calls.stream().filter(Call::failed).count());
    }

    @Property(seed = "1", tries = 300)
    void aCountWindowIsTheEndOfTheList(
            @ForAll @IntRange(min = 1, max = 12) int size,
            @ForAll @Size(max = 120) List<@IntRange(max = 9) Integer> steps) {
        Window window = new Window.OfCalls(size);
        List<Call> calls = new ArrayList<>();
        for (int step : steps) {
            window.add(step % 4 == 1, 0);
            calls.add(new Call(0, step % 4 == 1));
            Window.Counts expected = count(calls.subList(Math.max(0, calls.size() - size), calls.size()));
            assertThat(window.counts(0)).isEqualTo(expected);
        }
    }

    @Property(seed = "2", tries = 300)
    void aTimeWindowIsTheRecentBuckets(@ForAll @Size(max = 120) List<@IntRange(max = 40) Integer> steps) {
        Window window = new Window.OfTime(Duration.ofSeconds(2), 0);
        List<Call> calls = new ArrayList<>();
        long now = 0;
        for (int step : steps) {
            long millis = step == 40 ? 2500 : step * 7L;

            now += millis;
            if (step % 5 != 0) {
                window.add(step % 3 == 0, now * 1_000_000);
                calls.add(new Call(now, step % 3 == 0));
            }
            long oldestBucket = now / 100 - 19;
            if (step % 2 == 0) {
                assertThat(window.counts(now * 1_000_000))
                        .isEqualTo(count(calls.stream()
                                .filter(call -> call.at / 100 >= oldestBucket)
                                .toList()));
            }
        }
    }
}
