package dev.circuitbreaker.spring.recipes;

import org.springframework.boot.test.autoconfigure.web.reactive.WebFluxTest;

@WebFluxTest
class FluxSliceBoot3Test extends FluxSlice {}
