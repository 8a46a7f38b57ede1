package dev.circuitbreaker.spring.recipes;

import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.spring.testing.Contexts;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

/** What the retry recipes share: a gateway that is down, and a context in which any warning stops start-up. */
abstract class Retries extends Contexts {
    final Gateway gateway = new Gateway();
    final ApplicationContextRunner strict =
            runner.withBean(Gateway.class, () -> gateway).withPropertyValues("circuit-breaker.strict=true");

    static class Gateway {
        int calls;

        String charge(String order) {
            calls++;
            throw new IllegalStateException("down for " + order);
        }
    }

    /** Makes calls that the fallback must answer, and returns how often each reached the gateway. */
    List<Integer> tries(int calls, Supplier<String> call) {
        return Stream.generate(() -> {
                    gateway.calls = 0;
                    assertThat(call.get()).isEqualTo("deferred");
                    return gateway.calls;
                })
                .limit(calls)
                .toList();
    }
}
