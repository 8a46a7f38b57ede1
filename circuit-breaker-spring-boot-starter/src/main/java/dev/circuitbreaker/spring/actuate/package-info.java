/** Internal. The Actuator endpoint, its dashboard and the health indicator. */
@NullMarked
package dev.circuitbreaker.spring.actuate;

import org.jspecify.annotations.NullMarked;
