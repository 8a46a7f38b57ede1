package dev.circuitbreaker.spring.jdbc.differential;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** What the application has been told about its writes, and so which rows may be in the table. Each row has its own id. */
final class Ledger {
    private final Set<Long> committed = new TreeSet<>(Set.of(0L));
    /** Sets of rows that were sent to be committed together, whatever the answer. */
    private final List<List<Long>> sent = new ArrayList<>();

    private long lastId;

    long nextId() {
        return ++lastId;
    }

    void committing(List<Long> rows) {
        sent.add(List.copyOf(rows));
    }

    void committed(List<Long> rows) {
        committed.addAll(rows);
    }

    List<String> violations(List<Long> table) {
        List<String> found = new ArrayList<>();
        if (!table.containsAll(committed)) {
            found.add("a write that succeeded is missing: " + committed + " against " + table);
        }
        Set<Long> unexplained = new TreeSet<>(table);
        unexplained.removeAll(committed);
        sent.stream().filter(table::containsAll).forEach(rows -> rows.forEach(unexplained::remove));
        if (!unexplained.isEmpty()) {
            found.add("part of a failed transaction was committed: " + unexplained);
        }
        return found;
    }
}
