/** All that applications import from the starter. The packages below this one are internal. */
@NullMarked
package dev.circuitbreaker.spring;

import org.jspecify.annotations.NullMarked;
