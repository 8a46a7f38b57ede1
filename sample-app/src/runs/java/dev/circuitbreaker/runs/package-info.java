/** What the {@code overload} and {@code database} profiles share. */
@NullMarked
package dev.circuitbreaker.runs;

import org.jspecify.annotations.NullMarked;
