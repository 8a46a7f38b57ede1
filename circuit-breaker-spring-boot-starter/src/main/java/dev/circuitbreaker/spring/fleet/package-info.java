/**
 * Internal. Shares operators' commands and a view of everyone's state over Redis. {@code Member} is one instance's part,
 * {@code AppliedCommands} decides which commands apply here, and {@code Store} talks to Redis. No protected call comes here.
 */
@NullMarked
package dev.circuitbreaker.spring.fleet;

import org.jspecify.annotations.NullMarked;
