package dev.circuitbreaker.spring.jdbc.differential;

import java.io.IOException;
import java.io.StringReader;
import java.sql.CallableStatement;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;
import org.postgresql.PGConnection;
import org.springframework.dao.DuplicateKeyException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.TransactionDefinition;

/** Something ordinary to do with a connection. What it returns is compared between protection on and off. */
@SuppressWarnings("deprecation") // The newer Boot line retires a form of batchUpdate that applications still use.
enum Step {
    INSERT {
        @Override
        Object take(Borrowing user) throws SQLException {
            return user.write(1, ids -> user.update(user.insert(ids.get(0))));
        }
    },
    BATCH {
        @Override
        Object take(Borrowing user) throws SQLException {
            try (PreparedStatement insert = user.connection.prepareStatement(user.insert("?"))) {
                return user.write(3, ids -> {
                    for (long id : ids) {
                        insert.setLong(1, id);
                        insert.addBatch();
                    }
                    return Arrays.toString(insert.executeBatch());
                });
            }
        }
    },
    GENERATED_KEYS {
        @Override
        Object take(Borrowing user) throws SQLException {
            try (Statement statement = user.connection.createStatement()) {
                user.write(1, ids -> statement.executeUpdate(user.insert(ids.get(0)), Statement.RETURN_GENERATED_KEYS));
                return column(statement.getGeneratedKeys(), 1);
            }
        }
    },
    READ {
        @Override
        Object take(Borrowing user) throws SQLException {
            try (Statement statement = user.connection.createStatement()) {
                statement.execute("select id from " + user.run.table + " order by id");
                return List.of(
                        column(statement.getResultSet(), 1), statement.getMoreResults(), statement.getUpdateCount());
            }
        }
    },
    CURSOR {
        @Override
        Object take(Borrowing user) throws SQLException {
            try (PreparedStatement query = user.connection.prepareStatement(user.run.database.numbers())) {
                query.setFetchSize(50);
                query.closeOnCompletion();
                int rows = column(query.executeQuery(), 1).size();
                user.run.check(rows == 300, "a cursor ended early, and said nothing");
                return query.isClosed();
            }
        }
    },
    SCROLL {
        @Override
        Object take(Borrowing user) throws SQLException {
            try (Statement statement = user.connection.createStatement(
                            ResultSet.TYPE_SCROLL_INSENSITIVE, ResultSet.CONCUR_READ_ONLY);
                    ResultSet rows = statement.executeQuery(user.run.database.numbers())) {
                return List.of(
                        rows.last(),
                        rows.getRow(),
                        rows.absolute(7),
                        rows.getLong(1),
                        rows.getMetaData().getColumnCount());
            }
        }
    },
    CALL {
        @Override
        Object take(Borrowing user) throws SQLException {
            try (CallableStatement call = user.connection.prepareCall("{call nothing()}")) {
                return call.execute();
            }
        }
    },
    METADATA {
        @Override
        Object take(Borrowing user) throws SQLException {
            DatabaseMetaData about = user.connection.getMetaData();
            String table =
                    about.storesUpperCaseIdentifiers() ? user.run.table.toUpperCase(Locale.ROOT) : user.run.table;
            ResultSet keys = about.getPrimaryKeys(user.connection.getCatalog(), null, table);
            return List.of(keys.getStatement() == null, column(keys, 4));
        }
    },
    SETTINGS {
        @Override
        Object take(Borrowing user) throws SQLException {
            Connection connection = user.connection;
            try (Statement statement = connection.createStatement()) {
                statement.execute("select 1");
                return List.of(
                        connection.getAutoCommit(),
                        connection.getTransactionIsolation(),
                        connection.getNetworkTimeout(),
                        connection.isReadOnly(),
                        statement.getQueryTimeout());
            }
        }
    },
    OWN_QUERY_TIMEOUT {
        @Override
        Object take(Borrowing user) throws SQLException {
            try (Statement statement = user.connection.createStatement()) {
                statement.setQueryTimeout(600);
                statement.execute("select 1");
                int kept = statement.getQueryTimeout();
                statement.setQueryTimeout(0);
                return kept;
            }
        }
    },
    PATHS_BACK {
        @Override
        Object take(Borrowing user) throws SQLException {
            Connection connection = user.connection;
            try (PreparedStatement query = connection.prepareStatement("select 1");
                    ResultSet rows = query.executeQuery()) {
                List<Boolean> same = List.of(
                        query.getConnection() == connection,
                        rows.getStatement() == query,
                        rows.getStatement().getConnection() == connection,
                        connection.getMetaData().getConnection() == connection);
                if (user.run.protects) {
                    user.run.check(!same.contains(false), "a path leads past our connection: " + same);
                }
                return List.of(
                        Set.of(connection).contains(connection),
                        Set.of(query).contains(query),
                        Set.of(rows).contains(rows));
            }
        }
    },
    CLOSED_STATEMENT {
        @Override
        Object take(Borrowing user) throws SQLException {
            Statement statement = user.connection.createStatement();
            ResultSet rows = statement.executeQuery("select 1");
            statement.close();
            statement.close();
            return List.of(
                    statement.isClosed(), Run.outcome(rows::next), Run.outcome(() -> statement.execute("select 1")));
        }
    },
    /** On PostgreSQL, a write by COPY. */
    UNWRAP {
        @Override
        Object take(Borrowing user) throws SQLException {
            if (!user.connection.isWrapperFor(PGConnection.class)) {
                return Run.outcome(() -> user.connection.unwrap(PGConnection.class));
            }
            var copier = user.connection.unwrap(PGConnection.class).getCopyAPI();
            user.pastTheBreaker = true;
            Object copied = user.write(2, ids -> {
                try {
                    return copier.copyIn(
                            "copy " + user.run.table + " from stdin",
                            new StringReader(ids.get(0) + "\n" + ids.get(1) + "\n"));
                } catch (IOException e) {
                    throw new SQLException(e);
                }
            });
            user.pastTheBreaker = false;
            return copied;
        }
    },
    SAVEPOINT {
        @Override
        Object take(Borrowing user) throws SQLException {
            Savepoint savepoint = user.connection.setSavepoint();
            user.update(user.insert(user.run.ledger.nextId()));
            try {
                return user.update(user.insert(0));
            } catch (SQLException duplicate) {
                user.connection.rollback(savepoint);
                return duplicate.getSQLState();
            }
        }
    },
    JDBC_TEMPLATE {
        @Override
        Object take(Borrowing user) throws SQLException {
            JdbcTemplate jdbc = new JdbcTemplate(user.run.source);
            user.write(2, ids -> jdbc.batchUpdate(user.insert("?"), ids, 2, (insert, id) -> insert.setLong(1, id)));
            try (Stream<Long> numbers = jdbc.queryForStream(user.run.database.numbers(), (row, at) -> row.getLong(1))) {
                return numbers.limit(3).toList();
            }
        }
    },
    NESTED {
        @Override
        Object take(Borrowing user) {
            JdbcTemplate jdbc = new JdbcTemplate(user.run.source);
            try {
                return user.run
                        .template(TransactionDefinition.PROPAGATION_NESTED)
                        .execute(status ->
                                jdbc.update(user.insert(user.run.ledger.nextId())) + jdbc.update(user.insert(0)));
            } catch (DuplicateKeyException expected) {
                return "duplicate";
            }
        }
    },
    REQUIRES_NEW {
        @Override
        Object take(Borrowing user) {
            List<Long> row = List.of(user.run.ledger.nextId());
            user.run.template(TransactionDefinition.PROPAGATION_REQUIRES_NEW).executeWithoutResult(status -> {
                new JdbcTemplate(user.run.source).update(user.insert(row.get(0)));
                user.run.ledger.committing(row);
            });
            user.run.ledger.committed(row);
            return row;
        }
    };

    abstract Object take(Borrowing user) throws SQLException;

    boolean suits(Program.Style style) {
        return switch (this) {
            case SAVEPOINT -> style != Program.Style.AUTO_COMMIT;
            case JDBC_TEMPLATE, NESTED, REQUIRES_NEW -> style == Program.Style.TRANSACTION_TEMPLATE;
            default -> true;
        };
    }

    static List<String> column(ResultSet rows, int index) throws SQLException {
        try (rows) {
            List<String> values = new ArrayList<>();
            while (rows.next()) {
                values.add(rows.getString(index));
            }
            return values;
        }
    }
}
