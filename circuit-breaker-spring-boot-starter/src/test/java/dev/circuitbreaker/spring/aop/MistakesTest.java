package dev.circuitbreaker.spring.aop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.circuitbreaker.spring.CircuitProtected;
import dev.circuitbreaker.spring.setup.SetupException;
import dev.circuitbreaker.spring.testing.App;
import dev.circuitbreaker.spring.testing.Contexts;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.support.GenericApplicationContext;

@SuppressWarnings("unused")
class MistakesTest extends Contexts {
    static class Private {
        @CircuitProtected
        private void call() {}
    }

    static class Static {
        @CircuitProtected
        public static void call() {}
    }

    static class Final {
        @CircuitProtected
        public final void call() {}
    }

    static final class FinalClass {
        @CircuitProtected
        public void call() {}
    }

    static class BadName {
        @CircuitProtected("${undefined}")
        public void call() {}
    }

    static class NoBean {
        @CircuitProtected(fallbackMethod = "spare", fallbackBean = "nobody")
        public void call() {}
    }

    static class PlainFuture {
        @CircuitProtected
        public Future<String> call() {
            return new FutureTask<>(() -> "");
        }
    }

    static class Missing {
        @CircuitProtected(fallbackMethod = "spare")
        public List<String> call(int id) {
            return List.of();
        }
    }

    static class WrongParameters extends Missing {
        List<String> spare(String id) {
            return List.of();
        }
    }

    static class WrongReturn extends Missing {
        List<Integer> spare(int id) {
            return List.of();
        }
    }

    static class Undeclared extends Missing {
        List<String> spare() throws IOException {
            throw new IOException();
        }
    }

    static class Ambiguous extends Missing {
        List<String> spare() {
            return List.of();
        }

        List<String> spare(int id) {
            return List.of();
        }
    }

    static class Stranded {
        @CircuitProtected(fallbackMethod = "spare")
        public void call(int id) {}

        void spare(int id) {}

        void spare(String id, IOException e) {}
    }

    static class NotInInterface implements Runnable {
        @Override
        public void run() {}

        @CircuitProtected
        public void call() {}
    }

    static Stream<Arguments> mistakes() {
        return Stream.of(
                Arguments.of(Private.class, "is private", "public instance method"),
                Arguments.of(Static.class, "is static", "public instance method"),
                Arguments.of(Final.class, "is final", "not final"),
                Arguments.of(FinalClass.class, "class is final", "Remove 'final'"),
                Arguments.of(BadName.class, "undefined", "define its placeholder"),
                Arguments.of(NoBean.class, "'nobody'", "Define it"),
                Arguments.of(PlainFuture.class, "returns a Future", "CompletableFuture"),
                Arguments.of(Missing.class, "no fallback method named 'spare'", "parameters (int) or none"),
                Arguments.of(WrongParameters.class, "spare(String) do not fit", "parameters (int) or none"),
                Arguments.of(
                        WrongReturn.class,
                        "List<java.lang.Integer>",
                        "Make it return java.util.List<java.lang.String>"),
                Arguments.of(Undeclared.class, "throws java.io.IOException", "Declare it"),
                Arguments.of(Ambiguous.class, "ambiguous", "Remove or rename"),
                Arguments.of(Stranded.class, "spare(String, IOException) do not fit", "rename it"));
    }

    @ParameterizedTest
    @MethodSource("mistakes")
    void stopStartUpEvenOnALazyBean(Class<?> bean, String problem, String cure) {
        assertStops(runner.withBean(bean), ".call(", problem, cure);
        assertStops(
                runner.withInitializer(context -> ((GenericApplicationContext) context)
                        .registerBean(bean, definition -> definition.setLazyInit(true))),
                problem);
    }

    @Test
    void aMethodThatAnInterfaceProxyHidesStopsStartUp() {
        assertStops(
                runner.withBean(NotInInterface.class).withPropertyValues("spring.aop.proxy-target-class=false"),
                "no interface declares the method");
    }

    @Test
    void aBeanOfUnknownClassIsCheckedWhenItIsMade() {
        runner.withBean("late", Object.class, Private::new, definition -> definition.setLazyInit(true))
                .run(context ->
                        assertThatThrownBy(() -> context.getBean("late")).hasRootCauseInstanceOf(SetupException.class));
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void theReportHasThePlaceAndTheCure(CapturedOutput output) {
        assertThatThrownBy(() -> new App(WebApplicationType.NONE, List.of(Missing.class)))
                .hasRootCauseInstanceOf(SetupException.class);
        assertThat(output.getAll())
                .containsSubsequence(
                        "APPLICATION FAILED TO START", "Missing.call(int)", "Action:", "Add it, or correct the name");
    }
}
