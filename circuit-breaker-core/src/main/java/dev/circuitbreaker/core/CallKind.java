package dev.circuitbreaker.core;

/** Internal. Describes a call as it comes in: who runs it, and on which thread its end arrives. */
public enum CallKind {
    /** The breaker runs it on its caller's thread, as it does a method or the use of a connection. */
    BLOCKING,
    /** A future or a publisher, which may end on any thread. */
    NON_BLOCKING,
    /** The holder of a {@link Permit} runs it, so the breaker cannot tell who has cancelled it. */
    MANUAL
}
