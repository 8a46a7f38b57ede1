/** Internal. How any feature stops start-up over a mistake, with the place and the cure. */
@NullMarked
package dev.circuitbreaker.spring.setup;

import org.jspecify.annotations.NullMarked;
