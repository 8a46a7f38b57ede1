/** Overloads a real HTTP service, with and without protection. */
@NullMarked
package dev.circuitbreaker.overload;

import org.jspecify.annotations.NullMarked;
