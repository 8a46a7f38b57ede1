package dev.circuitbreaker.spring.aop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.circuitbreaker.spring.CircuitProtected;
import dev.circuitbreaker.spring.testing.Contexts;
import jakarta.validation.ConstraintViolationException;
import jakarta.validation.constraints.NotEmpty;
import jakarta.validation.constraints.Positive;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.validation.annotation.Validated;
import org.springframework.validation.beanvalidation.MethodValidationPostProcessor;
import reactor.core.publisher.Mono;

@SuppressWarnings("unused")
class ValidationTest extends Contexts {
    @Validated
    static class Till {
        @CircuitProtected(name = "till", fallbackMethod = "spare")
        public String charge(@Positive int amount) {
            return "charged";
        }

        @CircuitProtected(name = "till", fallbackMethod = "spare")
        public @NotEmpty String receipt(@Positive int amount) {
            return "";
        }

        @CircuitProtected("till")
        public Mono<String> later(@Positive int amount) {
            return Mono.just("charged");
        }

        @CircuitProtected(name = "till", fallbackMethod = "spare")
        public String through(Till other) {
            return other.unprotected(-1);
        }

        public String unprotected(@Positive int amount) {
            return "plain";
        }

        String spare(Exception e) {
            return "spare";
        }
    }

    private final ApplicationContextRunner validated =
            runner.withBean(Till.class).withBean(MethodValidationPostProcessor.class);

    @Test
    void badArgumentsAreNeverCountedAndReachNoFallback() {
        validated.run(context -> {
            Till till = context.getBean(Till.class);
            for (String answer : List.of("charged", "spare")) {
                for (int i = 0; i < 5; i++) {
                    assertThatThrownBy(() -> till.charge(-1)).isInstanceOf(ConstraintViolationException.class);
                    assertThatThrownBy(() -> till.receipt(-1)).isInstanceOf(ConstraintViolationException.class);
                    assertThatThrownBy(() -> till.later(-1).block()).isInstanceOf(ConstraintViolationException.class);
                }
                assertThat(till.charge(1)).isEqualTo(answer);
                assertThat(counts(breaker(context, "till"))).containsExactly(1L, 0L, 0L);
                breaker(context, "till").forceOpen();
            }
        });
    }

    @Test
    void aViolationFromDeeperInOrInTheResultIsAFailure() {
        validated.run(context -> {
            Till till = context.getBean(Till.class);
            assertThat(till.through(till)).isEqualTo("spare");
            assertThat(till.receipt(1)).isEqualTo("spare");
            assertThat(counts(breaker(context, "till"))).containsExactly(0L, 2L, 0L);
        });
    }
}
