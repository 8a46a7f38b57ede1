/** Work that can wait: reading and running {@code @CanWait}, and what Kafka needs for it. */
@NullMarked
package dev.circuitbreaker.spring.aop.waiting;

import org.jspecify.annotations.NullMarked;
