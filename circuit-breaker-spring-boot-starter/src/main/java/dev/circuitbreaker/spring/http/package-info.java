/** Internal. Protects HTTP clients, and says what a status means to a breaker and a refusal to an HTTP caller. */
@NullMarked
package dev.circuitbreaker.spring.http;

import org.jspecify.annotations.NullMarked;
