package dev.circuitbreaker.spring.fleet;

import java.time.Duration;

/** The pause between two polls. It is not a setting, but tests shorten it with a bean of this type. */
record PollPeriod(Duration value) {
    static final PollPeriod USUAL = new PollPeriod(Duration.ofMillis(800));
}
