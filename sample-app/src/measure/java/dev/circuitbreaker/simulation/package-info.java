/** The protection benchmark: real breakers, driven through their public API in virtual time. */
@NullMarked
package dev.circuitbreaker.simulation;

import org.jspecify.annotations.NullMarked;
