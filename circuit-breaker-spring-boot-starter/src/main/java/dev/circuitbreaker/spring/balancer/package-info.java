/** Leaves a sick replica out of the choice that Spring Cloud LoadBalancer makes. */
@NullMarked
package dev.circuitbreaker.spring.balancer;

import org.jspecify.annotations.NullMarked;
