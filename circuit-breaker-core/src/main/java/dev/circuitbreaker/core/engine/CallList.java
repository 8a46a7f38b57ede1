package dev.circuitbreaker.core.engine;

import dev.circuitbreaker.core.util.Nanos;
import java.util.Arrays;

/**
 * A gate's running calls, and the only place where they are counted. The gate's lock guards it.
 *
 * <p>Its head is the next call to time out, become slow or be overdue. That is nearly always the oldest, but deadlines differ
 * between tries and settings, so the list is kept as a binary heap. A call with no deadline left is only counted, so a permit
 * that is never reported keeps no memory.
 */
final class CallList {
    private static final Call[] EMPTY = {};
    private static final int KEPT_LENGTH = 256;

    /** Calls that have not ended. */
    int running;
    /** Those that have a slot under {@code max-concurrent-calls}. */
    int slots;
    /** Those whose answer the policy still expects. */
    int awaited;
    /** Those that have a slot of the present recovery: a probe's, or one under a learned limit. */
    int probes;

    /** Running or waiting calls that need the alarm. */
    int timed;

    private Call[] heap = EMPTY;
    private int size;

    long dueAt() {
        return size == 0 ? Nanos.NEVER : heap[0].dueAt;
    }

    Call first() {
        return heap[0];
    }

    /** Takes a call whose flags and deadlines have been set. */
    void add(Call call) {
        call.tracked = true;
        running++;
        slots += call.hasSlot ? 1 : 0;
        awaited += call.awaited ? 1 : 0;
        probes += call.isProbe ? 1 : 0;
        sort(call);
    }

    void setTimer(Call call, long at) {
        timed += (at != Nanos.NEVER ? 1 : 0) - (call.timerAt != Nanos.NEVER ? 1 : 0);
        call.timerAt = at;
    }

    /** The call gives up a probe's slot, but keeps one under the cap. */
    void stopAwaiting(Call call, Phase current) {
        awaited -= call.awaited ? 1 : 0;
        probes -= call.isProbeOf(current) ? 1 : 0;
        call.awaited = false;
        call.isProbe = false;
        call.overdueAt = Nanos.NEVER;
    }

    void remove(Call call) {
        running -= call.tracked ? 1 : 0;
        slots -= call.hasSlot ? 1 : 0;
        call.tracked = false;
        call.hasSlot = false;
    }

    /** Puts a call in its place after its deadlines have changed, or takes it out if it has none. */
    @SuppressWarnings("NullAway") // Places past the size are null.
    void sort(Call call) {
        call.dueAt = Math.min(call.timerAt, Math.min(call.slowAt, call.overdueAt));
        int place = call.place;
        if (call.dueAt != Nanos.NEVER) {
            if (place < 0 && size == heap.length) {
                heap = Arrays.copyOf(heap, Math.max(4, 2 * size));
            }
            sift(call, place < 0 ? size++ : place);
        } else if (place >= 0) {
            Call last = heap[--size];
            heap[size] = null;
            call.place = -1;
            if (last != call) {
                sift(last, place);
            } else if (size == 0 && heap.length > KEPT_LENGTH) {
                heap = EMPTY;
            }
        }
    }

    private void sift(Call call, int from) {
        int place = from;
        while (place > 0 && heap[(place - 1) / 2].dueAt > call.dueAt) {
            put(heap[(place - 1) / 2], place);
            place = (place - 1) / 2;
        }
        for (int child; (child = 2 * place + 1) < size; place = child) {
            child += child + 1 < size && heap[child + 1].dueAt < heap[child].dueAt ? 1 : 0;
            if (heap[child].dueAt >= call.dueAt) {
                break;
            }
            put(heap[child], place);
        }
        put(call, place);
    }

    private void put(Call call, int place) {
        heap[place] = call;
        call.place = place;
    }
}
