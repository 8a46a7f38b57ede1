/** Internal. Reads the properties, makes the beans, and switches each feature on where the application can use it. */
@NullMarked
package dev.circuitbreaker.spring.autoconfigure;

import org.jspecify.annotations.NullMarked;
