package dev.circuitbreaker.spring.aop;

import dev.circuitbreaker.spring.aop.check.AnnotatedBeans;
import dev.circuitbreaker.spring.aop.read.Declarations;
import dev.circuitbreaker.spring.aop.read.Declarations.Declaration;
import dev.circuitbreaker.spring.aop.waiting.WaitingMethods;
import dev.circuitbreaker.spring.setup.Warnings;
import java.lang.reflect.Method;
import org.springframework.aot.hint.BindingReflectionHintsRegistrar;
import org.springframework.aot.hint.ExecutableMode;
import org.springframework.aot.hint.ReflectionHints;
import org.springframework.beans.factory.aot.BeanFactoryInitializationAotContribution;
import org.springframework.beans.factory.aot.BeanFactoryInitializationAotProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.env.Environment;

/** Tells an ahead-of-time build about the methods that are found and called by reflection. */
final class MethodHints implements BeanFactoryInitializationAotProcessor {
    @Override
    public BeanFactoryInitializationAotContribution processAheadOfTime(ConfigurableListableBeanFactory beans) {
        return (generation, code) -> {
            if (beans.getBeanNamesForType(AnnotatedBeans.class, false, false).length > 0) {
                Declarations declarations = new Declarations(beans);
                new AnnotatedBeans(
                                declarations,
                                new WaitingMethods(declarations, beans.getBean(Environment.class)),
                                beans,
                                new Warnings(false))
                        .declarations()
                        .forEach(declared ->
                                register(declared, generation.getRuntimeHints().reflection()));
            }
        };
    }

    private static void register(Declaration declared, ReflectionHints hints) {
        Method method = declared.method();
        hints.registerMethod(method, ExecutableMode.INVOKE);
        declared.fallbacks().forEach(fallback -> hints.registerMethod(fallback.method(), ExecutableMode.INVOKE));
        if (declared.layers().stream().anyMatch(layer -> layer.key() != null)) {
            new BindingReflectionHintsRegistrar().registerReflectionHints(hints, method.getGenericParameterTypes());
        }
    }
}
