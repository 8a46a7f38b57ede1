/** The policy of the adaptive preset. */
@NullMarked
package dev.circuitbreaker.core.rules.adaptive;

import org.jspecify.annotations.NullMarked;
