package dev.circuitbreaker.spring.fleet;

import dev.circuitbreaker.spring.actuate.Fleet;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Turns the rows of the script's {@code list} and {@code detail} into what the endpoint shows. */
final class Views {
    private static final Log LOG = LogFactory.getLog(Member.class);
    private static final Comparator<Fleet.Instance> TROUBLE_FIRST = Comparator.comparing(
                    (Fleet.Instance it) -> it.state().equals("CLOSED")
                            && !it.held()
                            && it.refusing() == null
                            && it.failing() == null
                            && it.keyNotClosed() == null)
            .thenComparing(Fleet.Instance::id);

    private final AtomicBoolean warned = new AtomicBoolean();

    Fleet.View read(Fleet.Status status, List<List<String>> rows, boolean detailed) {
        if (!rows.get(0).get(0).equals("0") && !warned.getAndSet(true)) {
            LOG.warn("Skipping instances of the fleet whose records are corrupt, or of a newer version");
        }
        Map<String, Map<String, Integer>> counts = new HashMap<>();
        Map<String, Map<String, Integer>> holds = new HashMap<>();
        Map<String, Fleet.Trouble> trouble = new HashMap<>();
        List<Fleet.Instance> instances = new ArrayList<>();
        for (List<String> row : rows.subList(1, rows.size())) {
            if (row.size() == 6) {
                instances.add(new Fleet.Instance(
                        row.get(0),
                        row.get(1),
                        Boolean.parseBoolean(row.get(2)),
                        row.get(3).isEmpty() ? null : true,
                        row.get(4).isEmpty() ? null : true,
                        row.get(5).isEmpty() ? null : row.get(5)));
            } else {
                counts.put(row.get(0), byState(row.subList(1, 4), "CLOSED", "OPEN", "HALF_OPEN"));
                holds.put(row.get(0), byState(row.subList(4, 6), "CLOSED", "OPEN"));
                trouble.put(
                        row.get(0),
                        new Fleet.Trouble(
                                Integer.parseInt(row.get(6)),
                                Integer.parseInt(row.get(7)),
                                Integer.parseInt(row.get(8)),
                                row.get(9),
                                row.get(10)));
            }
        }
        instances.sort(TROUBLE_FIRST);
        return new Fleet.View(status, counts, holds, trouble, detailed ? instances : null);
    }

    static List<Fleet.Silent> silent(List<String> head) {
        return IntStream.range(1, head.size() / 2)
                .mapToObj(i -> new Fleet.Silent(head.get(2 * i), Long.parseLong(head.get(2 * i + 1))))
                .toList();
    }

    private static Map<String, Integer> byState(List<String> numbers, String... states) {
        Map<String, Integer> counts = new LinkedHashMap<>();
        for (int i = 0; i < states.length; i++) {
            counts.put(states[i], Integer.valueOf(numbers.get(i)));
        }
        return counts;
    }
}
