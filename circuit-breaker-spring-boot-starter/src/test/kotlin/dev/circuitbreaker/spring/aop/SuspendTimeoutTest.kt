package dev.circuitbreaker.spring.aop

import dev.circuitbreaker.core.CallTimeoutException
import dev.circuitbreaker.spring.CircuitProtected
import dev.circuitbreaker.spring.testing.Contexts
import dev.circuitbreaker.spring.testing.Timeouts
import kotlinx.coroutines.CompletableDeferred
import kotlinx.coroutines.async
import kotlinx.coroutines.awaitCancellation
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.flow
import kotlinx.coroutines.flow.flowOf
import kotlinx.coroutines.flow.single
import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.withTimeout
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.params.ParameterizedTest
import org.junit.jupiter.params.provider.CsvSource

class SuspendTimeoutTest : Contexts() {
    @Suppress("unused")
    open class Client {
        @CircuitProtected(name = "shop", fallbackMethod = "spare")
        open suspend fun call(work: suspend () -> String): String = work()

        private fun spare(e: CallTimeoutException): String = "spare"

        @CircuitProtected(name = "shop", fallbackMethod = "refused")
        open suspend fun plain(work: suspend () -> String): String = work()

        private fun refused(): String = "refused"

        @CircuitProtected(name = "shop", fallbackMethod = "none")
        open fun stream(work: suspend () -> String): Flow<String> = flow { emit(work()) }

        private fun none(e: Exception): Flow<String> = flowOf("none")
    }

    private val shop =
        runner
            .withUserConfiguration(Timeouts::class.java)
            .withBean(Client::class.java)
            .withPropertyValues(Timeouts.SETTING, "circuit-breaker.defaults.max-concurrent-calls=1")

    private suspend fun Client.ask(style: String, work: suspend () -> String): String =
        try {
            when (style) {
                "call" -> call(work)
                "plain" -> plain(work)
                else -> stream(work).single()
            }
        } catch (e: CallTimeoutException) {
            "thrown"
        }

    @ParameterizedTest
    @CsvSource("call,spare", "plain,thrown", "stream,none")
    fun aHungCoroutineIsCancelled(style: String, expected: String) {
        shop.run { context ->
            val client = context.getBean(Client::class.java)
            val started = CompletableDeferred<Unit>()
            val cancelled = CompletableDeferred<Unit>()
            val hang: suspend () -> String = {
                try {
                    started.complete(Unit)
                    awaitCancellation()
                } finally {
                    cancelled.complete(Unit)
                }
            }
            runBlocking {
                withTimeout(30_000) {
                    val answer = async { client.ask(style, hang) }
                    started.await()
                    Timeouts.expire(context)
                    assertThat(answer.await()).isEqualTo(expected)
                    cancelled.await()
                    assertThat(client.ask(style) { "real" }).isEqualTo("real")
                }
            }
            assertThat(counts(breaker(context, "shop"))).containsExactly(1L, 1L, 0L)
        }
    }
}
