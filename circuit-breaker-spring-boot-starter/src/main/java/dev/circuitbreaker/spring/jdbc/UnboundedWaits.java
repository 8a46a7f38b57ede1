package dev.circuitbreaker.spring.jdbc;

import com.zaxxer.hikari.HikariDataSource;
import dev.circuitbreaker.spring.setup.Library;
import dev.circuitbreaker.spring.setup.Warnings;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanWrapperImpl;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.beans.PropertyAccessor;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;

/**
 * Warns of each wait for a frozen server that the timeout cannot end, with the setting that can. It never connects, and it
 * reads settings by name, since every pool and driver is optional.
 */
final class UnboundedWaits {
    private static final Pattern EMBEDDED = Pattern.compile(":(h2:(?!tcp:|ssl:)|sqlite:|derby:(?!//)|hsqldb:(?!h))");
    private static final String DRIVER_SETTINGS =
            "url URL jdbcUrl dataSource.url dataSourceClassName dataSourceProperties connectionProperties dbProperties";
    private static final String EVERY_READ = " That also limits each statement at start-up, such as a migration's.";

    private final String bean;
    private final int seconds;
    private final Predicate<DataSource> isProtected;
    private final Warnings warnings;

    /** A data source behind the bean is passed over if it {@code isProtected}, since it has a check of its own. */
    UnboundedWaits(String bean, Duration timeout, Predicate<DataSource> isProtected, Warnings warnings) {
        this.bean = bean;
        this.seconds = DriverTimeouts.wholeSeconds(timeout);
        this.isProtected = isProtected;
        this.warnings = warnings;
    }

    /** {@code boundsHikari} says that it is a Hikari pool whose waits {@link HikariWaits} bounds. */
    void check(DataSource source, boolean boundsHikari) {
        if (source instanceof AbstractRoutingDataSource) {
            if (read(source, "resolvedDataSources") instanceof Map<?, ?> routes) {
                routes.values().forEach(this::checkBehind);
            }
            checkBehind(read(source, "resolvedDefaultDataSource"));
            return;
        }
        if (source instanceof DelegatingDataSource outer) {
            checkBehind(outer.getTargetDataSource());
            return;
        }
        DataSource hikari = Library.HIKARI.isPresent() ? hikariIn(source) : null;
        DataSource pool = hikari == null ? source : hikari;
        String settings = driverSettings(pool);
        if (isProtected.test(pool) || EMBEDDED.matcher(settings).find()) {
            return;
        }
        checkDriver(settings);
        if (hikari == null) {
            checkValidation(pool);
            checkLogin(pool, settings);
        } else if (!boundsHikari) {
            checkHiddenHikari(pool);
        }
    }

    private void checkBehind(@Nullable Object target) {
        if (target instanceof DataSource source && !isProtected.test(source)) {
            check(source, false);
        }
    }

    /** An interrupt does not end Hikari's tests of idle connections, which go on until its own wait is over. */
    private void checkHiddenHikari(DataSource pool) {
        long millis = seconds * 1000L;
        if (!isNear(read(pool, "connectionTimeout"), millis) || !isNear(read(pool, "validationTimeout"), millis)) {
            advise(
                    "the tests of idle connections by a Hikari pool that is wrapped, subclassed or not listed itself",
                    "List the plain pool in data-sources, or give it connectionTimeout=" + millis
                            + " and validationTimeout=" + millis + ".");
        }
        if (Boolean.FALSE.equals(read(pool, "running"))
                && read(pool, "initializationFailTimeout") instanceof Long failFast
                && failFast >= 0) {
            advise(
                    "the start of a Hikari pool that is wrapped, subclassed or not listed itself",
                    "List the plain pool in data-sources, or give it initializationFailTimeout=-1.");
        }
    }

    private void checkValidation(DataSource pool) {
        boolean onBorrow = Boolean.TRUE.equals(read(pool, "testOnBorrow"));
        boolean isTomcat = read(pool, "validationInterval") != null;
        if (!isTomcat && onBorrow) {
            // DBCP2 would spend a validationQueryTimeout on every idle connection in turn.
            advise(
                    "the pool's tests of idle connections",
                    "Give the pool testOnBorrow=false, and test them while idle.");
        }
        // Tomcat's borrower also waits for a test in the background. With no test, it would lend lost connections for
        // good.
        if (isTomcat
                && (onBorrow || Boolean.TRUE.equals(read(pool, "testWhileIdle")))
                && (read(pool, "validationQuery") != null || !isNear(read(pool, "validationQueryTimeout"), seconds))) {
            advise(
                    "the pool's test of an idle connection",
                    "Give the pool validationQueryTimeout=1, and call setValidationQuery(null), since Boot sets one.");
        }
    }

    private void checkDriver(String settings) {
        if (settings.contains(":postgresql:") || settings.contains("org.postgresql.ds.")) {
            require(settings, "the cancelling of a statement", "cancelSignalTimeout", 1, "");
        } else if (settings.contains(":h2:")) {
            require(settings, "a wait for H2's server", "NETWORK_TIMEOUT", readMillis(), EVERY_READ);
        }
    }

    /** Hikari opens connections on a thread of its own, and the others on the caller's. */
    private void checkLogin(DataSource source, String settings) {
        if (settings.contains(":h2:")) {
            return;
        }
        String login = "the opening of a connection";
        if (settings.contains(":mysql:")) {
            require(settings, login, "socketTimeout", readMillis(), EVERY_READ);
        } else if (settings.contains(":mariadb:")) {
            require(settings, login, "connectTimeout", seconds * 1000L, "");
        } else if (settings.contains("jdbc:")) {
            require(settings, login, "loginTimeout", seconds, "");
        } else if (!isNear(read(source, "loginTimeout"), seconds)) {
            advise(
                    "the waits of a " + source.getClass().getName() + ", whose settings are not known",
                    "List the pool behind it instead, or call setLoginTimeout(" + seconds + ") on it.");
        }
    }

    private void require(String settings, String wait, String name, long value, String note) {
        Matcher given = Pattern.compile("(?i)" + name + "=(\\d{1,9})").matcher(settings);
        if (!given.find() || !isNear(Long.valueOf(given.group(1)), value)) {
            advise(wait, "Give the driver " + name + "=" + value + ", in its URL or properties." + note);
        }
    }

    private void advise(String wait, String cure) {
        warnings.warn(
                "If the server of data source '" + bean + "' freezes, call-timeout cannot end " + wait + ".", cure);
    }

    /** A limit on every read must leave the server time to confirm that it has cancelled a statement. */
    private long readMillis() {
        return (seconds + 1) * 1000L;
    }

    /** The URL comes first, as it does for drivers. This may hold a password. */
    private static String driverSettings(DataSource pool) {
        return Stream.of(DRIVER_SETTINGS.split(" "))
                .map(name -> read(pool, name))
                .filter(Objects::nonNull)
                .map(Object::toString)
                .collect(Collectors.joining(" "));
    }

    /** Zero and less mean no limit. */
    private static boolean isNear(@Nullable Object setting, long advised) {
        return setting instanceof Number given && given.longValue() > 0 && given.longValue() <= 2 * advised;
    }

    private static @Nullable DataSource hikariIn(DataSource source) {
        try {
            return source.isWrapperFor(HikariDataSource.class) ? source.unwrap(HikariDataSource.class) : null;
        } catch (SQLException | RuntimeException opaque) {
            return null;
        }
    }

    /** Returns null if there is no such setting. DBCP2 has no getter for its driver's properties. */
    private static @Nullable Object read(DataSource source, String name) {
        try {
            PropertyAccessor getters = new BeanWrapperImpl(source);
            return (getters.isReadableProperty(name) ? getters : new DirectFieldAccessor(source))
                    .getPropertyValue(name);
        } catch (RuntimeException absent) {
            return null;
        }
    }
}
