/** Internal. The Actuator endpoint. */
@NullMarked
package dev.circuitbreaker.spring.actuate;

import org.jspecify.annotations.NullMarked;
