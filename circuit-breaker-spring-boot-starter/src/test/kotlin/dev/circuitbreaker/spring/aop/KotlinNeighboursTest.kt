package dev.circuitbreaker.spring.aop

import dev.circuitbreaker.spring.CircuitProtected
import dev.circuitbreaker.spring.testing.Contexts
import java.io.IOException
import kotlinx.coroutines.CompletableDeferred
import kotlinx.coroutines.runBlocking
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Test
import org.springframework.cache.annotation.Cacheable
import org.springframework.cache.annotation.EnableCaching
import org.springframework.cache.concurrent.ConcurrentMapCacheManager

@Suppress("unused", "UNUSED_PARAMETER")
class KotlinNeighboursTest : Contexts() {
    @JvmInline value class Id(val text: String)

    open class Renamed {
        @CircuitProtected(name = "shop", fallbackMethod = "inModule")
        internal open fun first(): String = throw IOException()

        internal fun inModule(e: Exception): String = "internal"

        @CircuitProtected(name = "shop", fallbackMethod = "byId")
        open fun second(id: Id, times: Int = 1): String = throw IOException()

        private fun byId(): String = "refused"

        private fun byId(id: Id, times: Int, e: Exception): String = run { id.text }

        @CircuitProtected(name = "shop", fallbackMethod = "inSource")
        open suspend fun third(): String = throw IOException()

        @JvmName("onJvm") fun inSource(e: Exception): String = "named"
    }

    @Test
    fun aFallbackIsFoundByItsNameInTheSource() {
        runner.withPropertyValues("circuit-breaker.strict=all").withBean(Renamed::class.java).run {
            context ->
            val bean = context.getBean(Renamed::class.java)
            assertThat(listOf(bean.first(), bean.second(Id("id")), runBlocking { bean.third() }))
                .containsExactly("internal", "id", "named")
        }
    }

    @EnableCaching open class Caching

    open class Prices {
        @Cacheable("prices", key = "#p0")
        @CircuitProtected(name = "shop", fallbackMethod = "spare")
        open suspend fun price(id: String, source: CompletableDeferred<String>): String =
            source.await()

        private fun spare(e: Exception): String = "spare"
    }

    @Test
    fun aHitIsServedAndAnothersCancellationFailsAndIsNotStored() {
        runner
            .withUserConfiguration(Caching::class.java)
            .withBean(ConcurrentMapCacheManager::class.java)
            .withBean(Prices::class.java)
            .run { context ->
                val prices = context.getBean(Prices::class.java)
                val cancelled = CompletableDeferred<String>().apply { cancel() }
                runBlocking {
                    assertThat(prices.price("a", cancelled)).isEqualTo("spare")
                    assertThat(prices.price("a", CompletableDeferred("real"))).isEqualTo("real")
                    breaker(context, "shop").forceOpen()
                    assertThat(prices.price("a", cancelled)).isEqualTo("real")
                }
                assertThat(counts(breaker(context, "shop"))).containsExactly(1L, 1L, 0L)
            }
    }
}
