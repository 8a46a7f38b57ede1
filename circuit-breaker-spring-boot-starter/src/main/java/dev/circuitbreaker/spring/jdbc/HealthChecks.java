package dev.circuitbreaker.spring.jdbc;

import dev.circuitbreaker.core.engine.CallerThread;
import dev.circuitbreaker.spring.setup.Classes;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.beans.BeanWrapperImpl;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.boot.actuate.health.CompositeHealthContributor;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.support.JdbcUtils;
import org.springframework.util.ClassUtils;

/**
 * Gives Boot's database health checks a view of their data source that is never refused. They must tell how the database is,
 * or a limit or a hold would take every instance out of service.
 */
final class HealthChecks {

    private static final List<String> INDICATORS = List.of(
            "org.springframework.boot.actuate.jdbc.DataSourceHealthIndicator",
            "org.springframework.boot.jdbc.health.DataSourceHealthIndicator");

    private HealthChecks() {}

    /** Finds the checks in a bean. Several data sources, or the routes of one, make a composite. Boot 4 moved the types. */
    static void exempt(Object bean) {
        Set<String> types = Stream.concat(Classes.of(bean), ClassUtils.getAllInterfacesAsSet(bean).stream())
                .map(Class::getName)
                .collect(Collectors.toSet());
        if (types.contains("org.springframework.boot.actuate.health.CompositeHealthContributor")) {
            ((CompositeHealthContributor) bean).forEach(part -> exempt(part.getContributor()));
        } else if (types.contains("org.springframework.boot.health.contributor.CompositeHealthContributor")) {
            ((org.springframework.boot.health.contributor.CompositeHealthContributor) bean)
                    .forEach(part -> exempt(part.contributor()));
        } else if (INDICATORS.stream().anyMatch(types::contains)
                && new DirectFieldAccessor(bean).getPropertyValue("dataSource") instanceof DataSource source) {
            new BeanWrapperImpl(bean).setPropertyValue("dataSource", new View(source));
        }
    }

    static final class Hints implements RuntimeHintsRegistrar {
        @Override
        public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
            INDICATORS.forEach(name -> hints.reflection()
                    .registerTypeIfPresent(
                            loader,
                            name,
                            type -> type.withField("dataSource").withMembers(MemberCategory.INVOKE_PUBLIC_METHODS)));
        }
    }

    private static final class View extends DelegatingDataSource {
        View(DataSource source) {
            super(source);
        }

        @Override
        public Connection getConnection() throws SQLException {
            Connection connection = null;
            try (var scope = CallerThread.exempt(() -> true)) {
                connection = super.getConnection();
                // A lazy connection would otherwise ask the pool later, like any other caller.
                connection.getMetaData();
                return connection;
            } catch (SQLException | RuntimeException failed) {
                JdbcUtils.closeConnection(connection);
                throw failed;
            }
        }
    }
}
