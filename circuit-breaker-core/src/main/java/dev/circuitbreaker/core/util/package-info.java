/** Internal. Small helpers that every layer may use. */
@NullMarked
package dev.circuitbreaker.core.util;

import org.jspecify.annotations.NullMarked;
