package dev.circuitbreaker.core;

/** A breaker's answer to a call that wants to go in. */
sealed interface Admission permits Ticket, Refusal {}
