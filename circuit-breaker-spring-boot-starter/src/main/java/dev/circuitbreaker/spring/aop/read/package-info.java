/** Reads what a class declares with the annotations, and refuses what cannot work. */
@NullMarked
package dev.circuitbreaker.spring.aop.read;

import org.jspecify.annotations.NullMarked;
