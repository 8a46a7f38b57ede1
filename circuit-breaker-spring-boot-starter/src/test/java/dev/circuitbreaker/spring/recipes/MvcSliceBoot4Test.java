package dev.circuitbreaker.spring.recipes;

import org.springframework.boot.webmvc.test.autoconfigure.WebMvcTest;

@WebMvcTest
class MvcSliceBoot4Test extends MvcSlice {}
