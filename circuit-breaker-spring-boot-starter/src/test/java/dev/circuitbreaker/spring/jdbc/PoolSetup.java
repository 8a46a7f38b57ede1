package dev.circuitbreaker.spring.jdbc;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import javax.sql.DataSource;
import org.apache.commons.dbcp2.BasicDataSource;
import org.springframework.beans.BeanWrapper;
import org.springframework.beans.BeanWrapperImpl;
import org.springframework.boot.jdbc.DatabaseDriver;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;

/** Makes a data source from words: its kind, and then {@code setting=value} for it, or {@code &setting=value} for its URL. */
final class PoolSetup {
    static final int SIZE = 5;

    private PoolSetup() {}

    static class Subclass extends HikariDataSource {
        @Override
        public Connection getConnection() throws SQLException {
            Connection connection = super.getConnection();
            connection.clearWarnings();
            return connection;
        }
    }

    static DataSource make(String words, String server) {
        List<String> all = List.of(words.split(" +"));
        String kind = all.get(0);
        DataSource source = switch (kind) {
            case "tomcat" -> tomcat(server);
            case "dbcp2" -> new BasicDataSource();
            case "unpooled" -> new DriverManagerDataSource();
            case "subclassed" -> new Subclass();
            default -> new HikariDataSource();
        };
        BeanWrapper settings = new BeanWrapperImpl(source);
        StringBuilder url = new StringBuilder(server);
        for (String word : all.subList(1, all.size())) {
            if (word.startsWith("&") || word.startsWith(";")) {
                url.append(word);
            } else {
                String[] setting = word.split("=", 2);
                settings.setPropertyValue(setting[0], setting[1].replace('_', ' '));
            }
        }
        if (source instanceof HikariConfig config) {
            config.setMaximumPoolSize(SIZE);
            config.setJdbcUrl(url.toString());
        } else {
            settings.setPropertyValue("url", url.toString());
        }
        return switch (kind) {
            case "started" -> new HikariDataSource((HikariConfig) source);
            case "decorated" -> decorated(source);
            case "routed" -> routed(source);
            default -> source;
        };
    }

    private static DataSource tomcat(String server) {
        var pool = new org.apache.tomcat.jdbc.pool.DataSource();
        pool.setDriverClassName(DatabaseDriver.fromJdbcUrl(server).getDriverClassName());
        pool.setInitialSize(0);
        pool.setValidationInterval(1);
        return pool;
    }

    /** As a library for tracing would make it. */
    static DataSource decorated(DataSource target) {
        return (DataSource) Proxy.newProxyInstance(
                PoolSetup.class.getClassLoader(), new Class<?>[] {DataSource.class}, (self, method, arguments) -> {
                    try {
                        return method.invoke(target, arguments);
                    } catch (InvocationTargetException wrapper) {
                        throw wrapper.getTargetException();
                    }
                });
    }

    static DataSource routed(DataSource target) {
        AbstractRoutingDataSource routing = new AbstractRoutingDataSource() {
            @Override
            protected Object determineCurrentLookupKey() {
                return "only";
            }
        };
        routing.setTargetDataSources(Map.of("only", target));
        return routing;
    }
}
