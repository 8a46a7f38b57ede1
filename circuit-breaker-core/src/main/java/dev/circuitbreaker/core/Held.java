package dev.circuitbreaker.core;

/** Open because somebody said so, whatever the calls would show. */
final class Held extends Phase {
    Held(StateMachine machine, String reason) {
        super(machine, reason, System.currentTimeMillis());
    }

    @Override
    CircuitState state() {
        return CircuitState.OPEN;
    }

    @Override
    Admission admit(long start) {
        return Refusal.FORCED;
    }

    @Override
    Refusal peek() {
        return Refusal.FORCED;
    }

    @Override
    boolean isForced() {
        return true;
    }
}
