/** Internal. Rules get settings, a clock and their own numbers, and give verdicts. They never change a state. */
@NullMarked
package dev.circuitbreaker.core.rules;

import org.jspecify.annotations.NullMarked;
