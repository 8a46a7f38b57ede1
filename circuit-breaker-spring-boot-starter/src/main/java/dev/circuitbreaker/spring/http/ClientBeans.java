package dev.circuitbreaker.spring.http;

import dev.circuitbreaker.spring.setup.Library;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.springframework.aop.scope.ScopedObject;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestTemplate;
import org.springframework.web.reactive.function.client.WebClient;

/** Guards every client builder and template that is a bean, whoever has made it. */
final class ClientBeans implements BeanPostProcessor, SmartInitializingSingleton {
    private static final boolean WEBFLUX = Library.WEBFLUX.isPresent();
    private static final boolean APACHE = Library.APACHE.isPresent();

    private final ObjectProvider<HostBreakers> breakers;

    /** Beans may still cast these templates' factories to configure them, so those are wrapped only when all beans are made. */
    private final Queue<RestTemplate> early = new ConcurrentLinkedQueue<>();

    private volatile boolean started;

    ClientBeans(ObjectProvider<HostBreakers> breakers) {
        this.breakers = breakers;
    }

    @Override
    public void afterSingletonsInstantiated() {
        started = true;
        for (RestTemplate template; (template = early.poll()) != null; ) {
            new RestClients(breakers.getObject()).addTo(template);
        }
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        // A test's mock, or a scope's proxy, is not Spring's own builder.
        String type = bean.getClass().getSimpleName();
        if (bean instanceof RestClient.Builder builder && type.equals("DefaultRestClientBuilder")) {
            return new RestClients(breakers.getObject()).guarded(builder);
        }
        if (bean instanceof RestTemplate template
                && !(bean instanceof ScopedObject)
                && template.getRequestFactory() != null) {
            early.add(template);
            new RestClients(breakers.getObject()).keep(template);
            if (started) {
                afterSingletonsInstantiated();
            }
        } else if (WEBFLUX && bean instanceof WebClient.Builder builder && type.equals("DefaultWebClientBuilder")) {
            new WebClientGuard(breakers.getObject()).addFirst(builder);
        }
        return APACHE && type.equals("HttpComponentsClientHttpRequestFactoryBuilder")
                ? ApacheRetries.fitBoots(bean)
                : bean;
    }
}
