/** Takes a call of an annotated method from its proxy to the engine. */
@NullMarked
package dev.circuitbreaker.spring.aop.invoke;

import org.jspecify.annotations.NullMarked;
