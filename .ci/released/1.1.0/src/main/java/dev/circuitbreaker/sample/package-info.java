/** A small shop, and the flaky gateway that it calls over real HTTP. */
@NullMarked
package dev.circuitbreaker.sample;

import org.jspecify.annotations.NullMarked;
