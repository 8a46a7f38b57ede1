/** Internal. The state machine, its phases and keys: the only code that changes a breaker's state. */
@NullMarked
package dev.circuitbreaker.core.state;

import org.jspecify.annotations.NullMarked;
