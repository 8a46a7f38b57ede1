package dev.circuitbreaker.spring.setup;

import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.util.ClassUtils;

/** Internal. Every optional library that is looked up by name at run time. Listing it here gives it a reflection hint. */
public enum Library {
    WEB("org.springframework.web.client.RestClientResponseException"),
    WEBFLUX("org.springframework.web.reactive.function.client.WebClientResponseException"),
    APACHE("org.apache.hc.client5.http.impl.classic.HttpClientBuilder"),
    LOAD_BALANCER("org.springframework.cloud.loadbalancer.core.ServiceInstanceListSupplier"),
    FEIGN("feign.FeignException"),
    AWS("software.amazon.awssdk.core.exception.SdkServiceException"),
    GRPC("io.grpc.StatusRuntimeException"),
    JDBC("org.springframework.jdbc.datasource.DelegatingDataSource"),
    TRANSACTIONS("org.springframework.transaction.support.TransactionSynchronizationManager"),
    POOL_METERS("org.springframework.boot.jdbc.metadata.DataSourcePoolMetadataProvider"),
    HIKARI("com.zaxxer.hikari.HikariDataSource"),
    MARIADB("org.mariadb.jdbc.Connection"),
    H2("org.h2.jdbc.JdbcConnection"),

    MONGO("com.mongodb.ClientBulkWriteException"),
    REDIS("org.springframework.data.redis.core.StringRedisTemplate"),

    JMS("org.springframework.jms.connection.JmsResourceHolder"),

    RESILIENCE4J("io.github.resilience4j.circuitbreaker.CircuitBreaker"),
    CONTEXT_PROPAGATION("io.micrometer.context.ContextSnapshotFactory"),
    REACTOR("reactor.core.publisher.Mono"),
    COROUTINES("kotlinx.coroutines.reactor.MonoKt");

    private final String className;

    Library(String className) {
        this.className = className;
    }

    /** Looks it up, so keep the answer where it is needed for each call. */
    public boolean isPresent() {
        return isPresent(Library.class.getClassLoader());
    }

    /** Looks it up through the given loader. */
    public boolean isPresent(@Nullable ClassLoader loader) {
        return ClassUtils.isPresent(className, loader);
    }

    /** Returns the class by which a library that is present is known. */
    public Class<?> type() {
        return ClassUtils.resolveClassName(className, Library.class.getClassLoader());
    }

    /** In a native image, a class with no hint seems to be absent. */
    static final class Hints implements RuntimeHintsRegistrar {
        @Override
        public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
            for (Library library : values()) {
                hints.reflection().registerTypeIfPresent(loader, library.className);
            }
        }
    }
}
