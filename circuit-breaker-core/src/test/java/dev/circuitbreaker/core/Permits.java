package dev.circuitbreaker.core;

import dev.circuitbreaker.core.engine.Call;

/** Lets tests in other packages reach the call behind a permit. */
public final class Permits {
    private Permits() {}

    public static Call callOf(Permit permit) {
        return permit.call;
    }

    public static Permit of(Call call) {
        return new Permit(call);
    }
}
