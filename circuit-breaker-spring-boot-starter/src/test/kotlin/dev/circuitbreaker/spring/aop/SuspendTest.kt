package dev.circuitbreaker.spring.aop

import dev.circuitbreaker.core.CircuitState
import dev.circuitbreaker.spring.CircuitProtected
import dev.circuitbreaker.spring.testing.Contexts
import java.io.IOException
import kotlinx.coroutines.CompletableDeferred
import kotlinx.coroutines.CoroutineName
import kotlinx.coroutines.Job
import kotlinx.coroutines.TimeoutCancellationException
import kotlinx.coroutines.awaitCancellation
import kotlinx.coroutines.cancelAndJoin
import kotlinx.coroutines.currentCoroutineContext
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.flowOf
import kotlinx.coroutines.flow.toList
import kotlinx.coroutines.launch
import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.withTimeout
import kotlinx.coroutines.yield
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Test

class SuspendTest : Contexts() {
    @Suppress("unused")
    open class Client {
        @CircuitProtected(name = "shop", fallbackMethod = "spare")
        open suspend fun call(work: suspend () -> String): String = work()

        private suspend fun spare(work: suspend () -> String, e: IOException): String {
            yield()
            return "io in ${currentCoroutineContext()[CoroutineName]?.name}"
        }

        private fun spare(): String = "refused"

        @CircuitProtected(name = "shop", fallbackMethod = "skip") open suspend fun send() = yield()

        private fun skip() {}

        @CircuitProtected(name = "shop", fallbackMethod = "none")
        open fun stream(): Flow<Int> = flowOf(1, 2)

        @CircuitProtected(name = "shop", fallbackMethod = "none")
        open suspend fun streamLater(): Flow<Int> = flowOf(3)

        private fun none(): Flow<Int> = flowOf(0)
    }

    /** The manual's example. */
    @Suppress("unused")
    open class Catalogue {
        @CircuitProtected(name = "shop", fallbackMethod = "spare")
        open suspend fun load(id: String): String = withTimeout(2000) { fetch(id) }

        private suspend fun spare(id: String): String = "none"

        private suspend fun fetch(id: String): String = "item $id"
    }

    private val shop = runner.withBean(Client::class.java)

    @Test
    fun aFailureAfterSuspendingCountsAndFallbacksAnswer() {
        shop.run { context ->
            val client = context.getBean(Client::class.java)
            runBlocking(CoroutineName("caller")) {
                val answer =
                    client.call {
                        yield()
                        throw IOException()
                    }
                assertThat(answer).isEqualTo("io in caller")
                client.send()
                assertThat(client.stream().toList() + client.streamLater().toList())
                    .containsExactly(1, 2, 3)
                assertThat(counts(breaker(context, "shop"))).containsExactly(3L, 1L, 0L)

                breaker(context, "shop").forceOpen()
                assertThat(client.call { "real" }).isEqualTo("refused")
                client.send()
                assertThat(client.stream().toList() + client.streamLater().toList())
                    .containsExactly(0, 0)
            }
        }
    }

    @Test
    fun timeoutsInsideOpenItAndTheCallersCancellationDoesNot() {
        shop.run { context ->
            val client = context.getBean(Client::class.java)
            runBlocking {
                repeat(5) {
                    val started = CompletableDeferred<Unit>()
                    val caller = launch {
                        client.call {
                            started.complete(Unit)
                            awaitCancellation()
                        }
                    }
                    started.await()
                    caller.cancelAndJoin()
                }
                assertThat(counts(breaker(context, "shop"))).containsExactly(0L, 0L, 5L)

                repeat(5) {
                    val thrown = runCatching {
                        client.call { withTimeout(1) { awaitCancellation() } }
                    }
                    assertThat(thrown.exceptionOrNull())
                        .isInstanceOf(TimeoutCancellationException::class.java)
                }
                assertThat(breaker(context, "shop").state).isEqualTo(CircuitState.OPEN)
            }
        }
    }

    @Test
    fun aSuspendedCallHoldsItsSlotUntilItEndsOrIsCancelled() {
        shop.withPropertyValues("circuit-breaker.defaults.max-concurrent-calls=1").run { context ->
            val client = context.getBean(Client::class.java)
            val endings: List<(Job, CompletableDeferred<String>) -> Unit> =
                listOf(
                    { _, answer -> answer.complete("late") },
                    { _, answer -> answer.completeExceptionally(IOException()) },
                    { caller, _ -> caller.cancel() },
                )
            runBlocking {
                for (end in endings) {
                    val answer = CompletableDeferred<String>()
                    val caller = launch { client.call { answer.await() } }
                    yield()
                    assertThat(client.call { "real" }).isEqualTo("refused")
                    end(caller, answer)
                    caller.join()
                    assertThat(breaker(context, "shop").snapshot().running()).hasValue(0)
                }
                assertThat(counts(breaker(context, "shop"))).containsExactly(1L, 1L, 1L)
            }
        }
    }

    @Test
    fun theManualsExampleFallsBackWhileOpen() {
        runner.withBean(Catalogue::class.java).run { context ->
            val catalogue = context.getBean(Catalogue::class.java)
            assertThat(runBlocking { catalogue.load("1") }).isEqualTo("item 1")
            breaker(context, "shop").forceOpen()
            assertThat(runBlocking { catalogue.load("1") }).isEqualTo("none")
        }
    }
}
