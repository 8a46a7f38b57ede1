package dev.circuitbreaker.sample;

import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;

/** A payment, in cents. */
record Payment(@Nullable String orderId, @Nullable BigDecimal amount) {
    boolean isValid() {
        return orderId != null
                && !orderId.isBlank()
                && orderId.length() <= 100
                && amount != null
                && amount.signum() > 0
                && amount.scale() == 0
                && amount.precision() <= 12;
    }
}
