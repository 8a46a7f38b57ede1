package dev.circuitbreaker.spring.jdbc.differential;

import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

/** What an application does: borrowers that come one after another, and perhaps a fault. A seed decides all of it. */
record Program(List<Borrower> borrowers, Fault fault, int cap) {
    private static final int BORROWERS = 8;

    record Borrower(Style style, List<Step> steps, Ending ending, Closing closing) {}

    enum Style {
        AUTO_COMMIT,
        /** Rolls back on an {@code SQLException}, and finally turns auto-commit on again. */
        BY_HAND,
        /** The same, but it rolls back on any exception. */
        BY_HAND_WITH_CARE,
        TRANSACTION_TEMPLATE
    }

    enum Ending {
        COMMIT,
        ROLLBACK,
        DUPLICATE_KEY,
        BAD_SQL
    }

    enum Closing {
        CLOSE,
        TWICE,
        THROUGH_STATEMENT,
        THROUGH_RESULT_SET,
        THROUGH_METADATA,
        THROUGH_SPRINGS_TARGET,
        EVICT,
        ABORT
    }

    enum Trouble {
        NONE,
        SLOW_STATEMENT,
        KILLED_SESSION,
        STALLED_REPLY,
        CUT_REPLY;

        boolean losesConnection() {
            return this == KILLED_SESSION || this == CUT_REPLY;
        }

        boolean isOnTheWire() {
            return this == STALLED_REPLY || this == CUT_REPLY;
        }
    }

    /** Comes before that step of that borrower. Step -1 is the borrowing, and the one after the last is the ending. */
    record Fault(Trouble trouble, int borrower, int step, int sparedReplies, boolean midway) {}

    static Program draw(Random random, Trouble trouble) {
        List<Borrower> borrowers =
                Stream.generate(() -> borrower(random)).limit(BORROWERS).toList();
        int struck = random.nextInt(BORROWERS - 1);
        int step = random.nextInt(
                trouble.isOnTheWire() ? -1 : 0, borrowers.get(struck).steps().size() + 1);
        int spared = random.nextBoolean() ? 0 : random.nextInt(4);
        // A cap of one shows any slot that is not given back, but then hides whatever would have come next.
        int cap = random.nextBoolean() ? 1 : 25;
        return new Program(borrowers, new Fault(trouble, struck, step, spared, random.nextBoolean()), cap);
    }

    private static Borrower borrower(Random random) {
        Style style = oneOf(random, Style.values());
        List<Step> steps = Stream.generate(() -> random.nextInt(4) == 0 ? Step.INSERT : oneOf(random, Step.values()))
                .filter(step -> step.suits(style))
                .limit(random.nextInt(2, 7))
                .toList();
        Ending ending = random.nextBoolean() ? Ending.COMMIT : oneOf(random, Ending.values());
        Closing closing = random.nextInt(3) == 0 ? Closing.CLOSE : oneOf(random, Closing.values());
        return new Borrower(style, steps, ending, style == Style.TRANSACTION_TEMPLATE ? Closing.CLOSE : closing);
    }

    private static <T> T oneOf(Random random, T[] choices) {
        return choices[random.nextInt(choices.length)];
    }
}
