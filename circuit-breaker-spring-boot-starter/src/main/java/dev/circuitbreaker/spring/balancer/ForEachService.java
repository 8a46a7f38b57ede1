package dev.circuitbreaker.spring.balancer;

import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.cloud.loadbalancer.core.DelegatingServiceInstanceListSupplier;
import org.springframework.cloud.loadbalancer.core.ServiceInstanceListSupplier;
import org.springframework.cloud.loadbalancer.support.LoadBalancerClientFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;

/** Internal. The beans of one service's context. */
public class ForEachService {
    @Bean
    public static ReplicaWatch circuitProtectedReplicaWatch(
            BalancerConfiguration.Services services, Environment environment) {
        String service = LoadBalancerClientFactory.getName(environment);
        return new ReplicaWatch(service, services.breakerOf(service));
    }

    @Bean
    public static BeanPostProcessor circuitProtectedReplicaLists(BeanFactory beans) {
        return new BeanPostProcessor() {
            @Override
            public Object postProcessAfterInitialization(Object bean, String name) {
                return bean instanceof ServiceInstanceListSupplier list && !isNarrowed(list)
                        ? new HealthyReplicas(list, beans.getBean(ReplicaWatch.class))
                        : bean;
            }
        };
    }

    private static boolean isNarrowed(ServiceInstanceListSupplier list) {
        return list instanceof HealthyReplicas
                || (list instanceof DelegatingServiceInstanceListSupplier outer && isNarrowed(outer.getDelegate()));
    }
}
