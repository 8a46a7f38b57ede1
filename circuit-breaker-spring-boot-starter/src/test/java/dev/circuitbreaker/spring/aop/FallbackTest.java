package dev.circuitbreaker.spring.aop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.spring.CircuitProtected;
import dev.circuitbreaker.spring.testing.Contexts;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ConnectException;
import java.util.List;
import java.util.Objects;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.core.env.Environment;
import org.springframework.http.HttpStatus;
import org.springframework.http.HttpStatusCode;
import org.springframework.web.client.HttpClientErrorException;

class FallbackTest extends Contexts {
    interface Shop {
        String call(Throwable outcome) throws Throwable;

        String simple(String item) throws IOException;
    }

    static class Base {
        @Autowired
        Environment injected;

        @SuppressWarnings("unused")
        private String answer(Throwable outcome, IOException e) {
            return "io " + (injected != null);
        }
    }

    @SuppressWarnings({"unused", "StaticAssignmentOfThrowable"})
    static class Client extends Base implements Shop {
        static final IOException CHECKED = new IOException();
        static final IllegalStateException UNCHECKED = new IllegalStateException();

        @Override
        @CircuitProtected(name = "shop", fallbackMethod = "answer")
        public String call(Throwable outcome) throws Throwable {
            throw outcome;
        }

        private String answer() {
            return "refused " + (injected != null);
        }

        private String answer(Throwable outcome, FileNotFoundException e) {
            return "not found";
        }

        private String answer(Throwable outcome, Throwable e) {
            return "catch-all";
        }

        @Override
        @CircuitProtected(name = "shop", fallbackMethod = "fail")
        public String simple(String item) throws IOException {
            return item;
        }

        private String fail(String item) throws IOException {
            if (item.equals("checked")) {
                throw CHECKED;
            }
            throw UNCHECKED;
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void theNearestPrivateFallbackAnswersWithItsFields(boolean classProxy) {
        runner.withBean(Client.class)
                .withPropertyValues("spring.aop.proxy-target-class=" + classProxy)
                .run(context -> {
                    Shop shop = context.getBean(Shop.class);
                    assertThat(AopUtils.isCglibProxy(shop)).isEqualTo(classProxy);
                    assertThat(shop.call(new ConnectException())).isEqualTo("io true");
                    assertThat(shop.call(new FileNotFoundException())).isEqualTo("not found");
                    assertThat(shop.call(new UncheckedIOException(new IOException())))
                            .isEqualTo("catch-all");
                    breaker(context, "shop").forceOpen();
                    assertThat(shop.call(null)).isEqualTo("refused true");
                    assertThat(breaker(context, "shop").snapshot().fallbacks()).isEqualTo(4);
                });
    }

    @Test
    void whatAFallbackThrowsIsWhatTheCallerCatches() {
        runner.withBean(Client.class).run(context -> {
            Shop shop = context.getBean(Shop.class);
            breaker(context, "shop").forceOpen();
            assertThatThrownBy(() -> shop.simple("checked")).isSameAs(Client.CHECKED);
            assertThatThrownBy(() -> shop.simple("unchecked")).isSameAs(Client.UNCHECKED);
            assertThat(Client.CHECKED.getSuppressed())
                    .hasOnlyElementsOfType(CircuitBreakerException.class)
                    .isNotEmpty();
        });
    }

    @Test
    void whatIsNoFailurePassesACatchAllButNotAFallbackThatNamesIt() {
        runner.withBean(Client.class)
                .withPropertyValues(
                        "circuit-breaker.defaults.ignore-exceptions=java.lang.ArithmeticException,java.io.IOException")
                .run(context -> {
                    Shop shop = context.getBean(Shop.class);
                    for (Throwable thrown : List.of(
                            new ArithmeticException(),
                            new AssertionError(),
                            new HttpClientErrorException(HttpStatus.NOT_FOUND))) {
                        assertThatThrownBy(() -> shop.call(thrown))
                                .isSameAs(thrown)
                                .hasNoSuppressedExceptions();
                    }
                    assertThat(shop.call(new IOException())).isEqualTo("io true");
                    assertThat(counts(breaker(context, "shop"))).containsExactly(1L, 0L, 3L);
                });
    }

    @Test
    void aServiceThatAnswersOnly404sHasRecovered() {
        runner.withBean(Client.class).run(context -> {
            CircuitBreaker breaker = halfOpen(breaker(context, "shop"));
            for (int i = 0; i < 3; i++) {
                assertThatThrownBy(() ->
                                context.getBean(Shop.class).call(new HttpClientErrorException(HttpStatus.NOT_FOUND)))
                        .isInstanceOf(HttpClientErrorException.class);
            }
            assertThat(breaker.getState()).isEqualTo(CircuitState.CLOSED);
        });
    }

    @ParameterizedTest
    @CsvSource({"404,,0", "408,,1", "429,,1", "500,,1", "404,org.springframework.web.client.HttpClientErrorException,1"
    })
    void httpExceptionsCountByStatusUnlessListed(int status, String listed, long failures) {
        runner.withBean(Client.class)
                .withPropertyValues("circuit-breaker.defaults.record-exceptions=" + Objects.toString(listed, ""))
                .run(context -> {
                    var thrown = new HttpClientErrorException(HttpStatusCode.valueOf(status));
                    Throwable caught =
                            catchThrowable(() -> context.getBean(Shop.class).call(thrown));
                    assertThat(caught).as("the catch-all answers failures").isSameAs(failures == 1 ? null : thrown);
                    assertThat(counts(breaker(context, "shop"))).containsExactly(1 - failures, failures, 0L);
                });
    }

    static class Outer {
        @Autowired
        Shop inner;

        @CircuitProtected(name = "outer", fallbackMethod = "answer", fallbackBean = "spare")
        public String call(CircuitBreaker further) {
            return further.execute(() -> "real");
        }
    }

    @CircuitProtected("spare")
    @SuppressWarnings("unused")
    static class Spare {
        private final String word = String.valueOf("own refusal".toCharArray());

        private String answer(CircuitBreakerException e) {
            return word;
        }

        public String answer() {
            return "never: the typed one comes first";
        }
    }

    @Test
    void aRefusalFromFurtherInReachesOnlyACatchAll() {
        runner.withBean(Client.class)
                .withBean(Outer.class)
                .withBean("spare", Spare.class)
                .run(context -> {
                    CircuitBreaker inner = registry(context).get("inner");
                    inner.forceOpen();
                    assertThatThrownBy(() -> context.getBean(Outer.class).call(inner))
                            .hasMessageContaining("'inner'");
                    assertThat(counts(breaker(context, "outer"))).containsExactly(0L, 0L, 1L);
                    assertThat(context.getBean(Shop.class).call(inner.refusal()))
                            .isEqualTo("catch-all");

                    breaker(context, "outer").forceOpen();
                    assertThat(context.getBean(Outer.class).call(inner)).isEqualTo("own refusal");
                });
    }
}
