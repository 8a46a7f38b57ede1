package dev.circuitbreaker.sample;

import org.jspecify.annotations.Nullable;

/** What became of a payment. */
record Receipt(@Nullable String orderId, Status status) {
    enum Status {
        CHARGED,
        DEFERRED,
        DECLINED
    }
}
