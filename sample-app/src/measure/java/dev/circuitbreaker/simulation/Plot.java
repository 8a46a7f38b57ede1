package dev.circuitbreaker.simulation;

import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Draws one overload as SVG: callers and those served each second, and below them the limit. */
final class Plot {
    private static final int FROM = 45;
    private static final int TO = 150;
    private static final int LEFT = 50;
    private static final int PER_SECOND = 6;

    private Plot() {}

    static String of(Overload scenario) {
        OverloadRun ours = new OverloadRun(scenario, Contender.ADAPTIVE, 1);
        OverloadRun theirs = new OverloadRun(scenario, Contender.RESILIENCE4J, 1);
        StringBuilder svg = new StringBuilder("""
                <svg xmlns='http://www.w3.org/2000/svg' width='720' height='430' font-family='sans-serif' font-size='13'>
                <path d='M0 0h720v430H0z' fill='#fff'/>
                """);
        for (int calls = 0; calls <= 800; calls += 200) {
            svg.append(gridLine(250 - calls / 4, calls));
        }
        svg.append(gridLine(400, 0)).append(gridLine(300, 200));
        for (int second = 60; second < TO; second += 20) {
            svg.append(text(x(second) - 12, 420, "#000", second + " s"));
        }
        return svg
                + line(ours.offered, 250, 4, "#777")
                + line(theirs.served, 250, 4, "#c77700")
                + line(ours.served, 250, 4, "#2a6fb0")
                + line(ours.limit, 400, 2, "#2a6fb0")
                + text(LEFT, 24, "#555", "Calls a second: offered")
                + text(LEFT + 170, 24, "#2a6fb0", "served with preset adaptive")
                + text(LEFT + 370, 24, "#c77700", "served with Resilience4j's defaults")
                + text(LEFT, 285, "#2a6fb0", "The adaptive limit on calls in flight (0 where there is none)")
                + "</svg>\n";
    }

    private static int x(int second) {
        return LEFT + (second - FROM) * PER_SECOND;
    }

    private static String line(int[] values, int base, int perPixel, String colour) {
        return IntStream.rangeClosed(FROM, TO)
                .mapToObj(second -> x(second) + "," + (base - values[second] / perPixel))
                .collect(Collectors.joining(
                        " ", "<polyline fill='none' stroke-width='2' stroke='" + colour + "' points='", "'/>\n"));
    }

    private static String gridLine(int y, int value) {
        return "<path d='M%d %dH%d' stroke='#ddd'/>".formatted(LEFT, y, x(TO)) + text(14, y + 4, "#000", "" + value);
    }

    private static String text(int x, int y, String colour, String words) {
        return "<text x='%d' y='%d' fill='%s'>%s</text>\n".formatted(x, y, colour, words);
    }
}
