package dev.circuitbreaker.spring.jdbc;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.Ticker;
import dev.circuitbreaker.spring.setup.Library;
import dev.circuitbreaker.spring.setup.SetupException;
import dev.circuitbreaker.spring.setup.Warnings;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.context.event.ApplicationReadyEvent;
import org.springframework.boot.jdbc.metadata.DataSourcePoolMetadataProvider;
import org.springframework.context.ApplicationEvent;
import org.springframework.context.ApplicationListener;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.event.ContextRefreshedEvent;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.util.ClassUtils;
import org.springframework.util.function.SingletonSupplier;

/** Internal. Puts a proxy in the place of each listed data source, which protects it once the application is ready. */
public final class ProtectedDataSources
        implements BeanPostProcessor, SmartInitializingSingleton, ApplicationListener<ApplicationEvent> {
    private final ConfigurableApplicationContext context;
    private final Function<String, CircuitBreakerConfig> configs;
    private final Function<String, CircuitBreaker> breakers;
    private final Map<CircuitBreaker, Loans> loans = new ConcurrentHashMap<>();
    /** By the bean's own name, which the settings may have given an alias of. */
    private final Map<String, String> services = new HashMap<>();

    private final Set<String> seen = ConcurrentHashMap.newKeySet();
    /** What each proxy stands for, by identity: a proxy of Spring's equals others like it. */
    private final Map<DataSource, DataSource> targets = Collections.synchronizedMap(new IdentityHashMap<>());

    /** Each waits for the refresh, before which a breaker's name and settings are not final. */
    private final Queue<Runnable> checks = new ConcurrentLinkedQueue<>();

    private final boolean hasPoolMeters;
    private volatile boolean refreshed;
    private volatile boolean ready;

    /** {@code listed} gives each bean name's service. A service's settings can be had before there is a breaker. */
    public ProtectedDataSources(
            ConfigurableApplicationContext context,
            Map<String, String> listed,
            Function<String, CircuitBreakerConfig> configs,
            Function<String, CircuitBreaker> breakers) {
        this.configs = configs;
        this.context = context;
        this.breakers = breakers;
        this.hasPoolMeters = !listed.isEmpty() && Library.POOL_METERS.isPresent();
        List<String> known = List.of(context.getBeanNamesForType(DataSource.class, true, false));
        listed.forEach((name, service) -> {
            String bean = Stream.concat(Stream.of(name), Stream.of(context.getAliases(name)))
                    .filter(context::containsBeanDefinition)
                    .findFirst()
                    .orElseThrow(() -> mistake(service, name, "which is no bean", "Use one of " + known + "."));
            String other = services.put(bean, service);
            if (other != null && !other.equals(service)) {
                throw mistake(service, name, "and so does '" + other + "'", "Remove it from one of them.");
            }
        });
    }

    private static SetupException mistake(String service, String bean, String why, String cure) {
        return new SetupException(
                "circuit-breaker.services." + service + ".data-sources lists '" + bean + "', " + why + ".", cure);
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        String service = services.get(name);
        if (service != null && bean instanceof DataSource source) {
            seen.add(name);
            DataSource guarded = protect(name, source, service, null);
            runChecks();
            return guarded;
        }
        if (!services.isEmpty()) {
            HealthChecks.exempt(bean);
        }
        return hasPoolMeters ? PoolMeters.seeingThrough(bean, targets) : bean;
    }

    /** A lazy or transaction-aware data source takes its real connections from its target, so that is where they are met. */
    private DataSource protect(String bean, DataSource source, String service, @Nullable String key) {
        // Spring has no getter for it. It gets a key, so that a replica's outage does not stop writes.
        if (source instanceof LazyConnectionDataSourceProxy lazy
                && new DirectFieldAccessor(lazy).getPropertyValue("readOnlyDataSource") instanceof DataSource replica
                && !targets.containsKey(replica)) {
            lazy.setReadOnlyDataSource(protect(bean, replica, service, key == null ? "read-only" : key + "/read-only"));
        }
        if (source instanceof DelegatingDataSource outer && outer.getTargetDataSource() != null) {
            outer.setTargetDataSource(protect(bean, outer.getTargetDataSource(), service, key));
            return outer;
        }
        ProxyFactory factory = new ProxyFactory(source);
        // So that it can still be injected by its class, wherever a subclass can intercept getConnection.
        Method lends = ClassUtils.getMethod(source.getClass(), "getConnection", new Class<?>[0]);
        factory.setProxyTargetClass(!Modifier.isFinal(source.getClass().getModifiers() | lends.getModifiers()));
        Supplier<Loans> lender = SingletonSupplier.of(() -> loansOf(breakers.apply(service)));
        HikariWaits hikari = Library.HIKARI.isPresent()
                ? HikariWaits.of(source, ConnectionInterceptor.timeoutOf(configs.apply(service)))
                : null;
        Routes routes = new Routes(source, key, (target, itsKey) -> protect(bean, target, service, itsKey));
        factory.addAdvice(new ConnectionInterceptor(() -> ready ? lender.get() : null, routes, hikari));
        // Spring then works out the advice for each method once, and not at every call.
        factory.setFrozen(true);
        DataSource proxy = (DataSource) factory.getProxy(context.getClassLoader());
        targets.put(proxy, targets.getOrDefault(source, source));
        checks.add(() -> checkWaits(bean, source, service, hikari != null));
        return proxy;
    }

    private void runChecks() {
        Runnable check;
        while (refreshed && (check = checks.poll()) != null) {
            check.run();
        }
    }

    private void checkWaits(String bean, DataSource source, String service, boolean boundsHikari) {
        Duration timeout =
                ConnectionInterceptor.timeoutOf(breakers.apply(service).getConfig());
        if (timeout != null && !targets.containsKey(source)) {
            new UnboundedWaits(bean, timeout, targets::containsKey, context.getBean(Warnings.class))
                    .check(source, boundsHikari);
        }
    }

    private Loans loansOf(CircuitBreaker breaker) {
        Ticker ticker = context.getBeanProvider(Ticker.class).getIfAvailable(() -> System::nanoTime);
        return loans.computeIfAbsent(breaker, absent -> new Loans(breaker, ticker));
    }

    @Override
    public void afterSingletonsInstantiated() {
        services.forEach((bean, service) -> {
            if (!context.isTypeMatch(bean, DataSource.class)) {
                throw mistake(service, bean, "which is no DataSource", "List the names of DataSource beans.");
            }
            if (context.getBeanFactory().containsSingleton(bean)
                    && !context.getBeanFactory().isFactoryBean(bean)
                    && !seen.contains(bean)) {
                throw mistake(
                        service,
                        bean,
                        "which was made too early to be protected",
                        "Have the BeanPostProcessor that needs it take an ObjectProvider.");
            }
        });
    }

    /** A context that {@code SpringApplication} did not start is never announced as ready. */
    @Override
    public void onApplicationEvent(ApplicationEvent event) {
        if (event instanceof ContextRefreshedEvent done && done.getApplicationContext() == context) {
            refreshed = true;
            runChecks();
            if (!context.containsLocalBean("springApplicationArguments")) {
                ready = true;
            }
        } else if (event instanceof ApplicationReadyEvent started && started.getApplicationContext() == context) {
            ready = true;
        }
    }

    /** Boot reads a pool's numbers from its private fields, which are empty in a proxy. */
    private static final class PoolMeters {
        static Object seeingThrough(Object bean, Map<DataSource, DataSource> targets) {
            return bean instanceof DataSourcePoolMetadataProvider provider
                            && bean.getClass().isSynthetic()
                    ? (DataSourcePoolMetadataProvider)
                            source -> provider.getDataSourcePoolMetadata(pool(source, targets))
                    : bean;
        }

        private static DataSource pool(DataSource source, Map<DataSource, DataSource> targets) {
            return source instanceof DelegatingDataSource outer && outer.getTargetDataSource() != null
                    ? pool(outer.getTargetDataSource(), targets)
                    : targets.getOrDefault(source, source);
        }
    }
}
