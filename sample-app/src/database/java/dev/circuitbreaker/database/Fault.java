package dev.circuitbreaker.database;

import dev.circuitbreaker.testsupport.Postgres;
import java.sql.Connection;

/** What goes wrong with the database. */
enum Fault {
    LOCKED,
    KILLED,
    FROZEN;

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
        };
    }
}
