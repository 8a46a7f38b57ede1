/** Finds the mistakes that show only once the beans exist. */
@NullMarked
package dev.circuitbreaker.spring.aop.check;

import org.jspecify.annotations.NullMarked;
