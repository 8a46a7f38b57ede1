/** Starts the measuring programs. Only the {@code measure} profile builds them, and they ship in no jar. */
@NullMarked
package dev.circuitbreaker.measure;

import org.jspecify.annotations.NullMarked;
