package dev.circuitbreaker.spring.http;

import dev.circuitbreaker.spring.setup.Library;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestTemplate;
import org.springframework.web.reactive.function.client.WebClient;

/** Guards every client builder and template that is a bean, whoever has made it. */
record ClientBeans(ObjectProvider<HostBreakers> breakers) implements BeanPostProcessor {
    private static final boolean WEBFLUX = Library.WEBFLUX.isPresent();
    private static final boolean APACHE = Library.APACHE.isPresent();

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        // A test's mock, or a scope's proxy, is not Spring's own builder.
        String type = bean.getClass().getSimpleName();
        if (bean instanceof RestClient.Builder builder && type.equals("DefaultRestClientBuilder")) {
            return new RestClients(breakers.getObject()).guarded(builder);
        }
        if (bean instanceof RestTemplate template && template.getRequestFactory() != null) {
            new RestClients(breakers.getObject()).addTo(template);
        } else if (WEBFLUX && bean instanceof WebClient.Builder builder && type.equals("DefaultWebClientBuilder")) {
            new WebClientGuard(breakers.getObject()).addFirst(builder);
        }
        return APACHE && type.equals("HttpComponentsClientHttpRequestFactoryBuilder")
                ? ApacheRetries.fitBoots(bean)
                : bean;
    }
}
