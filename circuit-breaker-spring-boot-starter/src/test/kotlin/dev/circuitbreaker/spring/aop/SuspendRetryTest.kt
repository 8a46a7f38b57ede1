package dev.circuitbreaker.spring.aop

import dev.circuitbreaker.spring.CircuitProtected
import dev.circuitbreaker.spring.testing.Contexts
import java.io.IOException
import java.util.concurrent.atomic.AtomicInteger
import kotlinx.coroutines.delay
import kotlinx.coroutines.runBlocking
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Test

class SuspendRetryTest : Contexts() {
    open class Prices {
        @CircuitProtected(name = "prices", idempotent = true)
        open suspend fun latest(tries: AtomicInteger): Int {
            delay(1)
            return if (tries.incrementAndGet() < 2) throw IOException() else tries.get()
        }
    }

    @Test
    fun aCoroutineIsRetriedAndCountsOnce() {
        runner.withBean(Prices::class.java).run { context ->
            val prices = context.getBean(Prices::class.java)
            assertThat(runBlocking { prices.latest(AtomicInteger()) }).isEqualTo(2)
            assertThat(counts(breaker(context, "prices"))).containsExactly(1, 0, 0)
        }
    }
}
