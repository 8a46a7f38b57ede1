package dev.circuitbreaker.spring.aop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.spring.CircuitProtected;
import dev.circuitbreaker.spring.testing.Contexts;
import java.io.InputStream;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.core.OverridingClassLoader;

@SuppressWarnings("unused")
@ExtendWith(OutputCaptureExtension.class)
class SelfCallsTest extends Contexts {
    interface Source<T> {
        String load(T key);

        default String inDefault(T key) {
            return load(key);
        }
    }

    abstract static class Base {
        abstract String call(long id, Object other);

        public String inParent() {
            return call(1, "");
        }

        public String overridden() {
            return call(1, "");
        }
    }

    static class Client extends Base implements Source<String> {
        Client self;
        long[] totals = new long[1];

        @Override
        @CircuitProtected(name = "shop", fallbackMethod = "spare")
        public String call(long id, Object other) {
            return id > 0 ? call(id - 1, other) : "";
        }

        @Override
        @CircuitProtected("shop")
        public String load(String key) {
            return quietHelper(key.length() + 1);
        }

        private String quietHelper(int unplain) {
            return call(1, "");
        }

        private String spare() {
            return load("");
        }

        public String direct(double rate) {
            try {
                return call(rate > 0 ? 1 : 2, "") + call(Math.round(rate), totals);
            } catch (RuntimeException e) {
                return "" + e;
            }
        }

        public Supplier<String> inLambda(int id) {
            return () -> call(id, "");
        }

        public List<String> byReference() {
            return List.of("").stream().map(this::load).toList();
        }

        public String byHelper() {
            return helper(this, 1);
        }

        private static String helper(Client client, long id) {
            return client.call(id, "");
        }

        @CircuitProtected("other")
        public String underAnother() {
            return load("");
        }

        public String onOthers(Client other, boolean flag) {
            return other.call(1, this) + self.load("") + (flag ? other : this).load("") + helper(other, 1);
        }

        @Override
        public String overridden() {
            return "";
        }
    }

    private static List<String> callers(CapturedOutput output) {
        return output.getAll()
                .lines()
                .filter(line -> line.contains("through 'this'"))
                .map(line -> line.replaceAll(".*\\.(\\w+) calls it.*", "$1"))
                .toList();
    }

    @Test
    void eachUnprotectedCallerIsNamedAndNoOther(CapturedOutput output) {
        runner.withBean(Client.class).run(context -> assertThat(context).hasNotFailed());
        assertThat(callers(output))
                .containsExactlyInAnyOrder("direct", "inLambda", "byReference", "byHelper", "underAnother");
    }

    abstract static class Template {
        @CircuitProtected("shop")
        public void run() {
            step();
        }

        abstract void step();
    }

    static class Steps extends Template {
        @Override
        void step() {
            call();
        }

        @CircuitProtected("shop")
        public void call() {}
    }

    @Test
    void aHelperThatOnlyASuperclassCallsIsNotBlamed() {
        runner.withPropertyValues("circuit-breaker.strict=all")
                .withBean(Steps.class)
                .run(context -> assertThat(context).hasNotFailed());
    }

    public static class Simple {
        @CircuitProtected
        public void call() {}

        public void caller() {
            call();
        }
    }

    @Test
    void aClassFileThatCannotBeReadIsPassedOver() throws ClassNotFoundException {
        var strict = runner.withPropertyValues("circuit-breaker.strict=true");
        assertStops(strict.withBean(Simple.class), "Simple.caller calls it", "another bean");
        var loader = new OverridingClassLoader(getClass().getClassLoader()) {
            @Override
            protected boolean isEligibleForOverriding(String name) {
                return name.startsWith(SelfCallsTest.class.getName());
            }

            @Override
            public InputStream getResourceAsStream(String name) {
                return name.contains("Simple") ? InputStream.nullInputStream() : super.getResourceAsStream(name);
            }
        };
        strict.withClassLoader(loader)
                .withBean(loader.loadClass(Simple.class.getName()))
                .run(context -> assertThat(context).hasNotFailed());
    }
}
