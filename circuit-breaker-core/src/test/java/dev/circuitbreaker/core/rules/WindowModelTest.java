package dev.circuitbreaker.core.rules;

import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.FakeTicker;
import dev.circuitbreaker.core.util.Clock;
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

    private static void add(Window window, boolean failed) {
        if (failed) {
            window.addFailure(Clock.UNREAD);
        } else {
            window.addSuccess(Clock.UNREAD);
        }
    }

    @Property(seed = "1", tries = 300)
    void aCountWindowIsTheEndOfTheList(
            @ForAll @IntRange(min = 1, max = 12) int size,
            @ForAll @Size(max = 120) List<@IntRange(max = 9) Integer> steps) {
        Window window = new CountWindow(size);
        List<Call> calls = new ArrayList<>();
        for (int step : steps) {
            add(window, step % 4 == 1);
            calls.add(new Call(0, step % 4 == 1));
            Window.Counts expected = count(calls.subList(Math.max(0, calls.size() - size), calls.size()));
            assertThat(window.calls()).isEqualTo(expected.calls());
            // Reading ages the window, so it must also be right when reads are rare.
            if (step >= 7) {
                assertThat(window.counts()).isEqualTo(expected);
            }
        }
    }

    @Property(seed = "2", tries = 300)
    void aTimeWindowIsTheRecentBuckets(@ForAll @Size(max = 120) List<@IntRange(max = 40) Integer> steps) {
        FakeTicker clock = new FakeTicker();
        Window window = new TimeWindow(Duration.ofSeconds(2), new Clock(clock), 0);
        List<Call> calls = new ArrayList<>();
        long now = 0;
        for (int step : steps) {
            long millis = step == 40 ? 2500 : step * 7L;
            clock.millis(millis);
            now += millis;
            add(window, step % 3 == 0);
            calls.add(new Call(now, step % 3 == 0));
            long oldestBucket = now / 100 - TimeWindow.BUCKETS + 1;
            if (step % 2 == 0) {
                assertThat(window.counts())
                        .isEqualTo(count(calls.stream()
                                .filter(call -> call.at / 100 >= oldestBucket)
                                .toList()));
            }
        }
    }
}
