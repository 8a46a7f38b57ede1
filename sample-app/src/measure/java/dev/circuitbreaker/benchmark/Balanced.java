package dev.circuitbreaker.benchmark;

import java.util.List;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.cloud.client.loadbalancer.LoadBalanced;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.web.client.RestClient;
import org.springframework.web.reactive.function.client.WebClient;

/** An application whose clients are made by hand, with the service {@code stock} behind Spring Cloud LoadBalancer. */
@EnableAutoConfiguration
class Balanced {
    @Bean
    @LoadBalanced
    RestClient.Builder overReplicas() {
        return RestClient.builder();
    }

    @Bean
    RestClient.Builder rest() {
        return RestClient.builder();
    }

    @Bean
    WebClient.Builder web() {
        return WebClient.builder();
    }

    static ConfigurableApplicationContext start(List<String> hosts, boolean protect, boolean retry) {
        SpringApplicationBuilder application = new SpringApplicationBuilder(Balanced.class)
                .web(WebApplicationType.NONE)
                .properties(
                        "spring.main.banner-mode=off",
                        "logging.level.root=error",
                        "spring.cloud.compatibility-verifier.enabled=false",
                        "circuit-breaker.enabled=" + protect,
                        "circuit-breaker.defaults.preset=adaptive",
                        "circuit-breaker.http-clients.enabled=true",
                        "circuit-breaker.http-clients.retry=" + retry,
                        "circuit-breaker.load-balancer.enabled=true");
        for (int i = 0; i < hosts.size(); i++) {
            application.properties(
                    "spring.cloud.discovery.client.simple.instances.stock[" + i + "].uri=http://" + hosts.get(i));
        }
        return application.run();
    }
}
