package dev.circuitbreaker.spring.balancer;

import dev.circuitbreaker.core.engine.Attempts;
import java.util.List;
import org.springframework.cloud.client.ServiceInstance;
import org.springframework.cloud.client.loadbalancer.Request;
import org.springframework.cloud.loadbalancer.core.DelegatingServiceInstanceListSupplier;
import org.springframework.cloud.loadbalancer.core.ServiceInstanceListSupplier;
import reactor.core.publisher.Flux;

/** The replicas that the balancer may choose from for one request. */
final class HealthyReplicas extends DelegatingServiceInstanceListSupplier {
    private final ReplicaWatch watch;

    HealthyReplicas(ServiceInstanceListSupplier all, ReplicaWatch watch) {
        super(all);
        this.watch = watch;
    }

    @Override
    public Flux<List<ServiceInstance>> get() {
        return delegate.get().map(all -> watch.narrow(all, null, null));
    }

    @Override
    @SuppressWarnings("rawtypes") // The interface's own.
    public Flux<List<ServiceInstance>> get(Request request) {
        // A blocking caller's tries are on its thread, and a reactive one's in its context.
        Attempts onThread = Attempts.current();
        return Flux.deferContextual(context -> delegate.get(request)
                .map(all -> watch.narrow(all, request, context.getOrDefault(Attempts.class, onThread))));
    }
}
