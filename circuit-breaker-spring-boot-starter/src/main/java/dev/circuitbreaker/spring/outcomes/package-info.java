/** Internal. Tells a working service's "no" from a failure, for databases and gRPC. */
@NullMarked
package dev.circuitbreaker.spring.outcomes;

import org.jspecify.annotations.NullMarked;
