/** Ends calls on time. It knows nothing of breakers. */
@NullMarked
package dev.circuitbreaker.core.timer;

import org.jspecify.annotations.NullMarked;
