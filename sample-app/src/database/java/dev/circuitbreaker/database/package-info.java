/** Breaks a real PostgreSQL under a web application. Only the {@code database} profile builds it. */
@NullMarked
package dev.circuitbreaker.database;

import org.jspecify.annotations.NullMarked;
