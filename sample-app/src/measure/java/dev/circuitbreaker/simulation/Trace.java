package dev.circuitbreaker.simulation;

import dev.circuitbreaker.simulation.Service.Reply;
import java.util.List;
import java.util.function.Consumer;

/** Every call of one run in order of arrival, decided in advance. It suits a service that does not feel its load. */
record Trace(List<Call> calls) {
    /** Times are in seconds, and {@code p} is the true chance of failure when the call arrives. */
    record Call(double start, double end, Reply reply, double p, boolean counts) {}

    private interface Cost {
        double of(Call call, boolean sent);
    }

    static Reply reply(boolean fails) {
        return fails ? Reply.ERROR : Reply.OK;
    }

    /** It is wrong to send a call that will probably fail, and to refuse one that would probably succeed. */
    double wrongDecisions(Contender contender) {
        return replay(contender, (call, sent) -> Math.max(0, sent ? 2 * call.p - 1 : 1 - 2 * call.p));
    }

    double percentRefused(Contender contender) {
        return 100
                * replay(contender, (call, sent) -> call.counts && !sent ? 1 : 0)
                / calls.stream().filter(Call::counts).count();
    }

    private double replay(Contender contender, Cost cost) {
        Sim sim = new Sim(0);
        Guard guard = contender.guards().make(sim, 0);
        double sum = 0;
        for (Call call : calls) {
            sim.advanceTo(call.start);
            Consumer<Reply> report = guard.admit();
            if (report != null) {
                sim.after(call.end - call.start, () -> report.accept(call.reply));
            }
            sum += cost.of(call, report != null);
        }
        return sum;
    }
}
