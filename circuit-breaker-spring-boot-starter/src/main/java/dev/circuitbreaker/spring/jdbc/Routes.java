package dev.circuitbreaker.spring.jdbc;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElseGet;

import dev.circuitbreaker.spring.setup.Library;
import java.lang.reflect.Method;
import java.util.Collections;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.ExecutableMode;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.util.ClassUtils;
import org.springframework.util.ObjectUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Finds where a routing data source would send a caller. Each target is a key of the breaker, so that one tenant's outage
 * does not refuse the others. It asks at each call, since an application may add targets while it runs.
 */
final class Routes {
    private static final Method TARGET = accessible("determineTargetDataSource");
    private static final Method LOOKUP_KEY = accessible("determineCurrentLookupKey");

    /** One target: its key, if it has one, and what its driver can do. */
    record Route(@Nullable String key, DriverSupport support) {}

    /**
     * Where one call goes. With no {@code target}, the data source that was asked makes the connection.
     *
     * @param toStudy a router that is to be {@linkplain #study studied} once it has had the call
     */
    record Choice(
            Route route,
            @Nullable DataSource target,
            @Nullable AbstractRoutingDataSource toStudy) {}

    private final Route own;
    private final @Nullable AbstractRoutingDataSource router;
    private final BiConsumer<DataSource, String> protect;
    private final Map<DataSource, Route> routes = Collections.synchronizedMap(new WeakHashMap<>());

    /** Whether a router that has a {@code getConnection} of its own gives the same answer each time that it is asked. */
    private final Map<DataSource, Boolean> steady = Collections.synchronizedMap(new WeakHashMap<>());

    /** {@code protect} takes a lazy target and its key. Such a target connects later, so it is protected from behind. */
    Routes(DataSource source, @Nullable String key, BiConsumer<DataSource, String> protect) {
        this.own = new Route(key, new DriverSupport());
        this.router = routerIn(source);
        this.protect = protect;
    }

    private static Method accessible(String name) {
        Method method = requireNonNull(ReflectionUtils.findMethod(AbstractRoutingDataSource.class, name));
        ReflectionUtils.makeAccessible(method);
        return method;
    }

    private static @Nullable AbstractRoutingDataSource routerIn(DataSource source) {
        return source instanceof AbstractRoutingDataSource router ? router : null;
    }

    /** Returns null if the router has no target for this caller, which is no database's fault. */
    @Nullable
    Choice choose(Method getConnection) {
        Choice choice = new Choice(own, null, null);
        AbstractRoutingDataSource next = router;
        while (next != null && onlyRoutes(next, getConnection)) {
            DataSource target = (DataSource) ReflectionUtils.invokeMethod(TARGET, next);
            if (target == null) {
                return null;
            }
            choice = new Choice(route(choice.route, next, target), target, null);
            next = routerIn(target);
        }
        return next == null ? choice : chooseAhead(choice, next);
    }

    /** This router's own code must run, and will choose again. Asking it first could use up a turn, or a key that is read once. */
    private @Nullable Choice chooseAhead(Choice choice, AbstractRoutingDataSource router) {
        Boolean isSteady = steady.get(router);
        if (!Boolean.TRUE.equals(isSteady)) {
            return new Choice(choice.route, choice.target, isSteady == null ? router : null);
        }
        DataSource target = targetOf(router);
        return target == null ? null : new Choice(route(choice.route, router, target), choice.target, null);
    }

    /** Asks a router twice after its call, when no answer can do harm. The default is what one gives whose key is gone. */
    void study(AbstractRoutingDataSource router) {
        DataSource target = targetOf(router);
        if (target != targetOf(router)) {
            steady.put(router, false);
        } else if (target != null && target != router.getResolvedDefaultDataSource()) {
            steady.put(router, true);
        }
    }

    private static @Nullable DataSource targetOf(AbstractRoutingDataSource router) {
        try {
            return (DataSource) ReflectionUtils.invokeMethod(TARGET, router);
        } catch (RuntimeException none) {
            return null;
        }
    }

    private static boolean onlyRoutes(AbstractRoutingDataSource router, Method getConnection) {
        Method own =
                ClassUtils.getMethodIfAvailable(router.getClass(), "getConnection", getConnection.getParameterTypes());
        return own != null && own.getDeclaringClass() == AbstractRoutingDataSource.class;
    }

    private Route route(Route outer, AbstractRoutingDataSource router, DataSource target) {
        Route known = routes.get(target);
        if (known != null) {
            return known;
        }
        String key = (outer.key == null ? "" : outer.key + "/") + nameOf(router, target);
        return routes.computeIfAbsent(target, first -> {
            if (target instanceof LazyConnectionDataSourceProxy) {
                protect.accept(target, key);
            }
            return new Route(key, new DriverSupport());
        });
    }

    private static String nameOf(AbstractRoutingDataSource router, DataSource target) {
        try {
            for (Map.Entry<Object, DataSource> listed :
                    router.getResolvedDataSources().entrySet()) {
                if (listed.getValue() == target) {
                    return String.valueOf(listed.getKey());
                }
            }
        } catch (IllegalStateException noList) {
            // It finds its targets in a way of its own.
        }
        return target == router.getResolvedDefaultDataSource()
                ? "default"
                : requireNonNullElseGet(lookupKeyOf(router), () -> ObjectUtils.identityToString(target))
                        .toString();
    }

    private static @Nullable Object lookupKeyOf(AbstractRoutingDataSource router) {
        try {
            return ReflectionUtils.invokeMethod(LOOKUP_KEY, router);
        } catch (RuntimeException unused) {
            return null;
        }
    }

    static final class Hints implements RuntimeHintsRegistrar {
        @Override
        public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
            if (Library.JDBC.isPresent(loader)) {
                Stream.of(TARGET, LOOKUP_KEY)
                        .forEach(method -> hints.reflection().registerMethod(method, ExecutableMode.INVOKE));
            }
        }
    }
}
