package dev.circuitbreaker.spring.recipes;

import org.springframework.boot.test.autoconfigure.web.servlet.WebMvcTest;

@WebMvcTest
class MvcSliceBoot3Test extends MvcSlice {}
