/** The protection benchmark: real breakers, driven through their public API in virtual time. It ships in no jar. */
@NullMarked
package dev.circuitbreaker.simulation;

import org.jspecify.annotations.NullMarked;
