package dev.circuitbreaker.simulation;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/** Draws one outage as SVG: calls sent and refused each second, in one panel for each breaker. */
final class Plot {
    private static final int SECONDS = 140;
    private static final int FAULT_FROM = 20;
    private static final int FAULT_TO = 45;
    private static final int LEFT = 40;
    private static final int BAR = 5;
    private static final int PANEL = 170;

    private Plot() {}

    static String of(List<Contender> contenders) {
        SplittableRandom random = new SplittableRandom(1);
        List<Trace.Call> calls = new ArrayList<>();
        for (double now = 0; now < SECONDS; now += random.nextExponential() / 100) {
            double p = now >= FAULT_FROM && now < FAULT_TO ? 1 : 0.005;
            calls.add(new Trace.Call(now, now + Scenario.lognormal(random, 0.05), random.nextDouble() < p, p));
        }
        Trace trace = new Trace(calls);
        int height = PANEL * contenders.size() + 30;
        StringBuilder svg = new StringBuilder("<svg xmlns='http://www.w3.org/2000/svg' width='770' height='" + height
                + "' font-family='sans-serif' font-size='13'>\n");
        svg.append(box(0, 0, 770, height, "#fff"));
        for (int panel = 0; panel < contenders.size(); panel++) {
            boolean[] sent = trace.replay(contenders.get(panel));
            int[][] counts = new int[2][SECONDS];
            IntStream.range(0, calls.size())
                    .forEach(i -> counts[sent[i] ? 0 : 1][(int) calls.get(i).start()]++);
            int base = PANEL * (panel + 1) - 15;
            svg.append(box(LEFT + FAULT_FROM * BAR, base - 130, (FAULT_TO - FAULT_FROM) * BAR, 130, "#f6d5d2"));
            for (int s = 0; s < SECONDS; s++) {
                svg.append(box(LEFT + s * BAR, base - counts[0][s], BAR - 1, counts[0][s], "#2a6fb0"));
                svg.append(box(LEFT + s * BAR, base - counts[0][s] - counts[1][s], BAR - 1, counts[1][s], "#e69f00"));
                svg.append(s % 20 == 0 ? text(LEFT + s * BAR, base + 14, s + " s") : "");
            }
            svg.append(text(8, base - 96, "100"));
            svg.append(text(
                    LEFT,
                    base - 135,
                    contenders.get(panel).name().replace("`", "") + ": " + Math.round(trace.wrongDecisions(sent))
                            + " wrong decisions"));
        }
        return svg
                + text(
                        LEFT,
                        height - 8,
                        "Calls each second: sent (blue) and refused (orange). The service is down in the shaded span.")
                + "</svg>\n";
    }

    private static String box(int x, int y, int width, int height, String colour) {
        return height == 0
                ? ""
                : "<path d='M%d %dh%dv%dh-%dz' fill='%s'/>".formatted(x, y, width, height, width, colour);
    }

    private static String text(int x, int y, String words) {
        return "\n<text x='%d' y='%d'>%s</text>\n".formatted(x, y, words);
    }
}
