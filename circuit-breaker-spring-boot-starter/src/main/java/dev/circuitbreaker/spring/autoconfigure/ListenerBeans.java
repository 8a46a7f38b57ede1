package dev.circuitbreaker.spring.autoconfigure;

import dev.circuitbreaker.core.CircuitBreakerListener;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.util.function.SingletonSupplier;

/** The application's listener beans, in their order. They are fetched when needed, so one may depend on the registry. */
record ListenerBeans(ListableBeanFactory beans) {
    /** Returns one listener for each bean, so that one that throws does not silence the rest. */
    List<CircuitBreakerListener> each() {
        var provider = beans.getBeanProvider(CircuitBreakerListener.class);
        Supplier<List<CircuitBreakerListener>> ordered =
                SingletonSupplier.of(() -> provider.orderedStream().toList());
        return IntStream.range(0, beans.getBeanNamesForType(CircuitBreakerListener.class).length)
                .<CircuitBreakerListener>mapToObj(place -> change ->
                        ordered.get().stream().skip(place).findFirst().ifPresent(bean -> bean.onStateChange(change)))
                .toList();
    }
}
