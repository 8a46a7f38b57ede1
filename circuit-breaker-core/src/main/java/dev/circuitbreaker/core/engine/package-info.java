/** Internal. Runs calls through breakers. Start at {@link dev.circuitbreaker.core.engine.Gate}. It is exported only to the starter. */
@NullMarked
package dev.circuitbreaker.core.engine;

import org.jspecify.annotations.NullMarked;
