/** Overloads a real HTTP service, with and without protection. Only the {@code overload} profile builds it. */
@NullMarked
package dev.circuitbreaker.overload;

import org.jspecify.annotations.NullMarked;
