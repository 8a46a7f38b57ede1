package dev.circuitbreaker.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.spring.CircuitProtected;
import dev.circuitbreaker.spring.actuate.BreakerView;
import dev.circuitbreaker.spring.testing.App;
import java.io.EOFException;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.Test;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aot.generate.GenerationContext;
import org.springframework.aot.hint.ExecutableHint;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.predicate.RuntimeHintsPredicates;
import org.springframework.beans.factory.aot.AotServices;
import org.springframework.beans.factory.aot.BeanFactoryInitializationAotProcessor;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;

class HintsTest {
    static class Client {
        @CircuitProtected(fallbackMethod = "spare")
        public void call() {}

        @SuppressWarnings("unused")
        private void spare() {}
    }

    @Test
    void coverFallbacksListedExceptionsAndTheEndpointsTypes() {
        RuntimeHints hints = new RuntimeHints();
        // Spring's own context is made differently on each Boot line, and only its hints are needed.
        var generation = ProxyFactory.getProxy(GenerationContext.class, (MethodInterceptor) call -> hints);
        try (var context = new AnnotationConfigApplicationContext()) {
            TestPropertyValues.of(App.EXPOSED, "circuit-breaker.services.a.ignore-exceptions=java.io.EOFException")
                    .applyTo(context);
            context.register(CircuitProtectionAutoConfiguration.class, Client.class);
            context.refreshForAotProcessing(hints);
            for (var processor : AotServices.factories().load(BeanFactoryInitializationAotProcessor.class)) {
                if (processor.getClass().getName().matches(".*(circuitbreaker|ReflectiveProcessor).*")) {
                    processor.processAheadOfTime(context.getBeanFactory()).applyTo(generation, null);
                }
            }
        }

        AotServices.factories().load(org.springframework.aot.hint.RuntimeHintsRegistrar.class).stream()
                .filter(registrar -> registrar.getClass().getName().startsWith("dev.circuitbreaker"))
                .forEach(registrar -> registrar.registerHints(hints, null));
        assertThat(hints.reflection().getTypeHint(Client.class).methods())
                .extracting(ExecutableHint::getName)
                .contains("spare");
        assertThat(Stream.of(
                        EOFException.class,
                        org.springframework.web.client.RestClientResponseException.class,
                        reactor.core.publisher.Mono.class,
                        BreakerView.class,
                        BreakerView.Key.class,
                        CircuitBreakerProperties.Settings.class))
                .allMatch(
                        type -> RuntimeHintsPredicates.reflection().onType(type).test(hints));
    }
}
