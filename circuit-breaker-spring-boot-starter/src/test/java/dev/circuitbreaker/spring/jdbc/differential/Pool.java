package dev.circuitbreaker.spring.jdbc.differential;

import com.zaxxer.hikari.HikariDataSource;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import javax.sql.DataSource;
import org.apache.commons.dbcp2.BasicDataSource;
import org.apache.tomcat.jdbc.pool.PooledConnection;

/** The pools, each with two connections and otherwise much as it comes. */
enum Pool {
    HIKARI {
        @Override
        DataSource open(String url, boolean losesConnections) {
            HikariDataSource pool = new HikariDataSource();
            pool.setJdbcUrl(url);
            pool.setMaximumPoolSize(2);
            pool.setMinimumIdle(0);
            return pool;
        }

        @Override
        void evict(DataSource pool, Connection connection) {
            ((HikariDataSource) pool).evictConnection(connection);
        }

        @Override
        void close(DataSource pool) {
            ((HikariDataSource) pool).close();
        }
    },
    TOMCAT {
        @Override
        DataSource open(String url, boolean losesConnections) throws SQLException {
            var pool = new org.apache.tomcat.jdbc.pool.DataSource();
            pool.setUrl(url);
            pool.setDriverClassName(DriverManager.getDriver(url).getClass().getName());
            pool.setInitialSize(0);
            pool.setMinIdle(0);
            pool.setMaxIdle(2);
            pool.setMaxActive(2);
            // It would lend a lost connection for ever. Elsewhere the test would hide one that we have cut off.
            pool.setTestOnBorrow(losesConnections);
            pool.setValidationInterval(0);
            return pool;
        }

        @Override
        void evict(DataSource pool, Connection connection) throws SQLException {
            connection.unwrap(PooledConnection.class).setDiscarded(true);
            connection.close();
        }

        @Override
        void close(DataSource pool) {
            ((org.apache.tomcat.jdbc.pool.DataSource) pool).close(true);
        }
    },
    DBCP2 {
        @Override
        DataSource open(String url, boolean losesConnections) {
            BasicDataSource pool = new BasicDataSource();
            pool.setUrl(url);
            pool.setMaxTotal(2);
            pool.setMaxWait(Duration.ofSeconds(30));
            return pool;
        }

        @Override
        void evict(DataSource pool, Connection connection) {
            ((BasicDataSource) pool).invalidateConnection(connection);
        }

        @Override
        void close(DataSource pool) throws SQLException {
            ((BasicDataSource) pool).close();
        }
    };

    abstract DataSource open(String url, boolean losesConnections) throws SQLException;

    /** Gives the connection back for good, by the pool's own means. */
    abstract void evict(DataSource pool, Connection connection) throws SQLException;

    abstract void close(DataSource pool) throws SQLException;

    /** Tomcat's statements lead to the driver's connection, and closing that does not give it back. */
    boolean leadsBackToItsOwnConnection() {
        return this != TOMCAT;
    }
}
