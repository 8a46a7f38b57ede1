package dev.circuitbreaker.spring.aop

import dev.circuitbreaker.spring.CircuitProtected
import dev.circuitbreaker.spring.testing.Contexts
import java.io.IOException
import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.yield
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Test

class KotlinAnnotationTest : Contexts() {
    private val strict = runner.withPropertyValues("circuit-breaker.strict=true")

    @Suppress("unused")
    open class Layered {
        @CircuitProtected(name = "service", fallbackMethod = "second")
        @CircuitProtected(name = "tenant", key = "#p0")
        open suspend fun first(tenant: String = "a"): String {
            yield()
            throw IOException()
        }

        @CircuitProtected(name = "second", fallbackMethod = "last")
        open suspend fun second(tenant: String, e: Exception): String = "second $tenant"

        private fun last(): String = "last"
    }

    @Test
    fun suspendingFunctionsHaveLayersAndProtectedFallbacks() {
        strict.withBean(Layered::class.java).run { context ->
            val bean = context.getBean(Layered::class.java)
            assertThat(runBlocking { bean.first() }).isEqualTo("second a")
            assertThat(counts(registry(context).get("tenant", "a"))).containsExactly(0L, 1L, 0L)
            assertThat(counts(breaker(context, "service"))).containsExactly(0L, 1L, 0L)
            breaker(context, "second").forceOpen()
            assertThat(runBlocking { bean.first() }).isEqualTo("last")
        }
    }

    open class Defaults {
        @CircuitProtected open fun load(id: Long = 1): String = "$id"

        open fun caller(): () -> String = { load() }
    }

    open class Resumed {
        @CircuitProtected open suspend fun load(): String = ""

        open suspend fun caller(): String {
            yield()
            return load() + "!"
        }
    }

    @Test
    fun callsThroughThisAreFoundBehindTheCompilersMethods() {
        assertStops(strict.withBean(Defaults::class.java), "Defaults.caller calls it")
        assertStops(strict.withBean(Resumed::class.java), "Resumed.caller calls it")
    }
}
