package dev.circuitbreaker.spring.balancer;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.engine.Attempts;
import dev.circuitbreaker.core.engine.Ending;
import dev.circuitbreaker.core.engine.Gate;
import dev.circuitbreaker.core.engine.Replicas;
import dev.circuitbreaker.spring.http.HostBreakers;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.client.ServiceInstance;
import org.springframework.cloud.client.loadbalancer.CompletionContext;
import org.springframework.cloud.client.loadbalancer.LoadBalancerLifecycle;
import org.springframework.cloud.client.loadbalancer.Request;
import org.springframework.cloud.client.loadbalancer.Response;
import org.springframework.cloud.client.loadbalancer.ResponseData;
import org.springframework.cloud.client.loadbalancer.TimedRequestContext;
import org.springframework.http.HttpHeaders;

/** Internal. Tells core where each balanced request of one service goes, and how it ends. It keeps nothing for a request, since one that is cancelled never ends. */
public final class ReplicaWatch implements LoadBalancerLifecycle<Object, Object, ServiceInstance> {
    private record Choosing(Request<?> request, Attempts attempts) {}

    /** A reactive request starts on the thread that has just given it a list, and by then its context is out of reach. */
    private static final ThreadLocal<@Nullable Choosing> CHOOSING = new ThreadLocal<>();

    private final String service;
    private final CircuitBreaker breaker;

    ReplicaWatch(String service, CircuitBreaker breaker) {
        this.service = service;
        this.breaker = breaker;
    }

    private Replicas replicas() {
        return Gate.of(breaker).service().replicas();
    }

    private static String address(ServiceInstance replica) {
        return replica.getHost() + ":" + replica.getPort();
    }

    List<ServiceInstance> narrow(List<ServiceInstance> all, @Nullable Request<?> request, @Nullable Attempts attempts) {
        CHOOSING.set(request == null || attempts == null ? null : new Choosing(request, attempts));
        return all.isEmpty() ? all : replicas().narrow(all, ReplicaWatch::address, attempts);
    }

    @Override
    public void onStart(Request<Object> request) {}

    @Override
    public void onStartRequest(Request<Object> request, Response<ServiceInstance> chosen) {
        Choosing choosing = CHOOSING.get();
        CHOOSING.set(null);
        if (request.getContext() instanceof TimedRequestContext timed) {
            timed.setRequestStartTime(System.nanoTime());
        }
        if (chosen != null && chosen.hasServer()) {
            String address = address(chosen.getServer());
            HostBreakers.CHOSEN.set(new HostBreakers.Chosen(address, service));
            replicas()
                    .started(
                            address,
                            choosing != null && choosing.request == request ? choosing.attempts : Attempts.current());
        }
    }

    @Override
    public void onComplete(CompletionContext<Object, ServiceInstance, Object> end) {
        HostBreakers.CHOSEN.set(null);
        Response<ServiceInstance> chosen = end.getLoadBalancerResponse();
        if (chosen == null || !chosen.hasServer()) {
            return;
        }
        long began = end.getLoadBalancerRequest().getContext() instanceof TimedRequestContext timed
                ? timed.getRequestStartTime()
                : 0;
        Ending ending = end.getThrowable() != null
                ? new Ending.Threw(end.getThrowable())
                : end.getClientResponse() instanceof ResponseData response && response.getHttpStatus() != null
                        ? HostBreakers.endingOf(response.getHttpStatus(), HttpHeaders.EMPTY)
                        : HostBreakers.endingOf(end.getClientResponse());
        replicas().ended(address(chosen.getServer()), ending, began == 0 ? 0 : System.nanoTime() - began);
    }
}
