package dev.circuitbreaker.spring.http;

import dev.circuitbreaker.core.engine.Attempts;
import java.io.IOException;
import org.apache.hc.client5.http.HttpRequestRetryStrategy;
import org.apache.hc.client5.http.impl.DefaultHttpRequestRetryStrategy;
import org.apache.hc.client5.http.impl.classic.HttpClientBuilder;
import org.apache.hc.core5.http.HttpRequest;
import org.apache.hc.core5.http.HttpResponse;
import org.apache.hc.core5.http.protocol.HttpContext;
import org.apache.hc.core5.util.TimeValue;
import org.springframework.boot.http.client.HttpComponentsClientHttpRequestFactoryBuilder;
import org.springframework.http.client.ClientHttpRequestFactory;
import org.springframework.http.client.HttpComponentsClientHttpRequestFactory;

/**
 * Apache's client retries beneath us, and sleeps for as long as a {@code Retry-After} asks. This leaves it its quick retries, unless
 * ours would multiply them.
 */
record ApacheRetries(HttpRequestRetryStrategy own) implements HttpRequestRetryStrategy {
    private static final TimeValue LONGEST_SLEEP = TimeValue.ofSeconds(1);

    /** Returns any other bean as it is. */
    static Object fitBoots(Object bean) {
        return bean instanceof HttpComponentsClientHttpRequestFactoryBuilder builder
                ? builder.withHttpClientCustomizer(ApacheRetries::fit)
                : bean;
    }

    /** Takes a factory that Spring has made by itself, with Apache's defaults. */
    static void fitDefault(ClientHttpRequestFactory factory) {
        if (factory instanceof HttpComponentsClientHttpRequestFactory apache) {
            HttpClientBuilder builder = HttpClientBuilder.create().useSystemProperties();
            fit(builder);
            apache.setHttpClient(builder.build());
        }
    }

    private static void fit(HttpClientBuilder builder) {
        var given = (HttpRequestRetryStrategy) Fields.read(builder, "retryStrategy");
        builder.setRetryStrategy(new ApacheRetries(given != null ? given : DefaultHttpRequestRetryStrategy.INSTANCE));
    }

    @Override
    public boolean retryRequest(HttpRequest request, IOException thrown, int tries, HttpContext context) {
        return !Attempts.areMade() && own.retryRequest(request, thrown, tries, context);
    }

    @Override
    public boolean retryRequest(HttpResponse response, int tries, HttpContext context) {
        return !Attempts.areMade()
                && own.retryRequest(response, tries, context)
                && own.getRetryInterval(response, tries, context).compareTo(LONGEST_SLEEP) <= 0;
    }

    @Override
    public TimeValue getRetryInterval(HttpRequest request, IOException thrown, int tries, HttpContext context) {
        return own.getRetryInterval(request, thrown, tries, context);
    }

    @Override
    public TimeValue getRetryInterval(HttpResponse response, int tries, HttpContext context) {
        return own.getRetryInterval(response, tries, context);
    }
}
