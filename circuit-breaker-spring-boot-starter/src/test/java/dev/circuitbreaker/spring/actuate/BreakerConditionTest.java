package dev.circuitbreaker.spring.actuate;

import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitBreakerFactory;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.core.Permit;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class BreakerConditionTest {
    private final CircuitBreakerRegistry registry =
            new CircuitBreakerRegistry(CircuitBreakerFactory.builder().build());
    private final CircuitBreaker pay = registry.get("pay");

    private BreakerCondition condition(Fleet.View fleet) {
        return BreakerView.of(pay, null, fleet, null, null).condition();
    }

    @Test
    void aHealthyBreakerNeedsNoAttention() {
        assertThat(condition(Fleet.View.NONE))
                .isEqualTo(new BreakerCondition(false, 0, "CLOSED", "", List.of("closed"), null, null, null));
    }

    @Test
    void aMildFindingDoesNotLowerTheUrgencyOfAWorseOne() {
        var openElsewhere = new Fleet.View(
                null,
                Map.of("pay", Map.of("OPEN", 3)),
                Map.of(),
                Map.of("pay", new Fleet.Trouble(0, 0, 0, "", "b")),
                null);
        assertThat(condition(openElsewhere))
                .isEqualTo(new BreakerCondition(
                        true, 2, "CLOSED HERE", "open on 3 instances, such as b", List.of("open"), null, null, null));

        pay.holdClosed(Duration.ofHours(1), "false alarms");

        BreakerCondition held = condition(openElsewhere);
        assertThat(held.label()).isEqualTo("HELD CLOSED");
        assertThat(held.urgency()).isEqualTo(2);
        assertThat(held.states()).containsExactly("held", "open");
    }

    @Test
    void theRefusalsOfAKeyThatHasClosedAreNotPutDownToTheName() {
        CircuitBreaker key = registry.get("pay", "acme");
        key.forceOpen();
        assertThat(key.tryAcquire()).isNull();
        assertThat(condition(Fleet.View.NONE).label()).isEqualTo("KEY OPEN");

        key.forceClose();

        assertThat(condition(Fleet.View.NONE).summary()).isEqualTo("calls were refused in the last 30s for key acme");
    }

    @Test
    void aBreakerThatNeverOpenedIsNotClosedAgain() {
        pay.reconfigure(CircuitBreakerConfig.builder().maxConcurrentCalls(1).build());
        Permit onlySlot = pay.acquire();
        assertThat(condition(Fleet.View.NONE).label()).isEqualTo("FULL");
        assertThat(pay.tryAcquire()).isNull();
        onlySlot.success();
        assertThat(condition(Fleet.View.NONE).label()).isEqualTo("REFUSING");

        pay.reconfigure(CircuitBreakerConfig.defaults());

        assertThat(condition(Fleet.View.NONE).summary()).isEqualTo("calls were refused in the last 30s");
    }

    @Test
    void aBreakerThatHasClosedSaysWhy() {
        pay.forceOpen();
        assertThat(pay.tryAcquire()).isNull();
        pay.forceClose();

        assertThat(condition(Fleet.View.NONE).summary())
                .startsWith("closed again")
                .contains(pay.snapshot().reason());
    }

    @Test
    void anEmptyKeyIsShownAndAnOldCommandIsNoHeadline() {
        pay.forceClose();
        assertThat(condition(Fleet.View.NONE).summary()).isEmpty();
        registry.get("pay", "").forceOpen();
        assertThat(condition(Fleet.View.NONE).summary()).startsWith("key \"\": ");
    }
}
