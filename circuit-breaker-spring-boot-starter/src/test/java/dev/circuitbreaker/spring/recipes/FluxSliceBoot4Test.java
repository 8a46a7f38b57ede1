package dev.circuitbreaker.spring.recipes;

import org.springframework.boot.webflux.test.autoconfigure.WebFluxTest;

@WebFluxTest
class FluxSliceBoot4Test extends FluxSlice {}
