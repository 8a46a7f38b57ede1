/** Internal. What HTTP statuses mean to a breaker, and what a refusal means to an HTTP caller. */
@NullMarked
package dev.circuitbreaker.spring.http;

import org.jspecify.annotations.NullMarked;
