/** Breaks a real PostgreSQL under a web application. */
@NullMarked
package dev.circuitbreaker.database;

import org.jspecify.annotations.NullMarked;
