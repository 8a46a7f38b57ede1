package dev.circuitbreaker.database;

import dev.circuitbreaker.testsupport.Postgres;
import java.sql.Connection;
import java.sql.SQLException;

/** What goes wrong with the database. */
enum Fault {
    LOCKED,
    KILLED,
    FROZEN,
    /** The server drops the connections of a large and quiet pool that does not check them. */
    STALE,
    /** One tenant's disk is full, and it sends orders at twice the others' rate. */
    TENANT;

    /** The failing tenant's orders have numbers that begin with this, and so are greater than it. */
    static final int TENANT_PREFIX = 1_000_000;

    int pool() {
        return this == STALE ? 32 : Store.POOL;
    }

    int ordersASecond() {
        return this == STALE ? 11 : 50;
    }

    /** Starts the fault. Closing the result ends it. */
    AutoCloseable begin(Postgres database) throws Exception {
        return switch (this) {
            case LOCKED -> {
                Connection holder = database.connect();
                holder.setAutoCommit(false);
                holder.createStatement().execute("lock table orders");
                yield holder;
            }
            case KILLED -> {
                database.kill();
                yield database::start;
            }
            case FROZEN -> {
                database.signal("STOP");
                yield () -> database.signal("CONT");
            }
            case STALE -> execute(database, """
                    select pg_terminate_backend(pid) from pg_stat_activity
                    where backend_type = 'client backend' and pid <> pg_backend_pid()
                    """);
            case TENANT -> execute(database, """
                    create or replace function refuse() returns trigger language plpgsql as 'begin raise disk_full; end';
                    create trigger tenant before insert on orders for each row when (new.id > %d) execute function refuse()
                    """.formatted(TENANT_PREFIX));
        };
    }

    private static Connection execute(Postgres database, String sql) throws SQLException {
        Connection connection = database.connect();
        connection.createStatement().execute(sql);
        return connection;
    }
}
