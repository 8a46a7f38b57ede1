package dev.circuitbreaker.sample;

import static java.util.Objects.requireNonNull;

import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Component;
import org.springframework.transaction.annotation.Transactional;

/** Has no annotation of ours: {@code data-sources} in application.yml protects every connection. */
@Component
class Orders {
    private final JdbcTemplate jdbc;

    Orders(JdbcTemplate jdbc) {
        this.jdbc = jdbc;
    }

    /** Returns the new order's number. */
    @Transactional
    public long place() {
        jdbc.update("update order_numbers set latest = latest + 1");
        long number = requireNonNull(jdbc.queryForObject("select latest from order_numbers", Long.class));
        jdbc.update("insert into orders (id) values (?)", number);
        return number;
    }
}
