package dev.circuitbreaker.spring.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.spring.testing.Backend;
import dev.circuitbreaker.spring.testing.Contexts;
import jakarta.ws.rs.client.ClientBuilder;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import okhttp3.OkHttpClient;
import okhttp3.Request;
import okhttp3.ResponseBody;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.expression.spel.support.StandardEvaluationContext;
import org.springframework.expression.spel.support.StandardTypeLocator;
import org.springframework.web.client.RestClient;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Mono;
import retrofit2.HttpException;
import retrofit2.Retrofit;
import retrofit2.http.GET;
import retrofit2.http.Url;

/** Many clients return an error response, where Spring's throw. */
class ReturnedResponsesTest extends Contexts {
    @AutoClose
    final Backend backend = new Backend();

    interface Client {
        Object get(String url) throws Exception;
    }

    interface Api {
        @GET
        retrofit2.Call<ResponseBody> get(@Url String url);
    }

    private static retrofit2.Response<?> retrofit(String url) throws Exception {
        return new Retrofit.Builder()
                .baseUrl(url + "/")
                .build()
                .create(Api.class)
                .get(url)
                .execute();
    }

    /** Boot would prefer this client in every test, so it is not on the class path. */
    private static Object apache(String url) throws Exception {
        List<URL> jars = new ArrayList<>();
        for (String jar : List.of("httpclient5", "httpcore5", "httpcore5-h2")) {
            jars.add(Path.of("target/apache-client", jar + ".jar").toUri().toURL());
        }
        ClassLoader loader = new URLClassLoader(jars.toArray(URL[]::new), Client.class.getClassLoader());
        var names = new StandardEvaluationContext(url);
        names.setTypeLocator(new StandardTypeLocator(loader));
        return new SpelExpressionParser()
                .parseExpression(
                        "T(org.apache.hc.client5.http.impl.classic.HttpClients).custom().disableAutomaticRetries().build()"
                                + ".executeOpen(null, new org.apache.hc.client5.http.classic.methods.HttpGet(#root), null)")
                .getValue(names);
    }

    static Stream<Named<Client>> clients() {
        return Stream.of(
                Named.of(
                        "JDK",
                        url -> HttpClient.newHttpClient()
                                .send(
                                        HttpRequest.newBuilder(URI.create(url)).build(),
                                        HttpResponse.BodyHandlers.ofString())),
                Named.of(
                        "OkHttp",
                        url -> new OkHttpClient()
                                .newCall(new Request.Builder().url(url).build())
                                .execute()),
                Named.of("Retrofit", ReturnedResponsesTest::retrofit),
                Named.of("Apache", ReturnedResponsesTest::apache),
                Named.of(
                        "JAX-RS",
                        url -> ClientBuilder.newClient().target(url).request().get()),
                Named.of(
                        "RestClient",
                        url -> RestClient.create().get().uri(url).exchange((request, response) -> response, false)),
                Named.of(
                        "WebClient",
                        url -> WebClient.create()
                                .get()
                                .uri(url)
                                .exchangeToMono(Mono::just)
                                .block()),
                Named.of(
                        "Reactor Netty",
                        url -> reactor.netty.http.client.HttpClient.create()
                                .get()
                                .uri(url)
                                .response()
                                .block()));
    }

    @ParameterizedTest
    @MethodSource("clients")
    void aResponseCountsByItsStatus(Client client) {
        runner.withPropertyValues("circuit-breaker.defaults.failure-threshold=3")
                .run(context -> {
                    CircuitBreaker breaker = registry(context).get("stock");
                    for (int status : new int[] {200, 404, 500, 429, 503}) {
                        Object response = breaker.execute(() -> client.get(backend.url(status)));
                        if (response instanceof AutoCloseable open) {
                            open.close();
                        }
                    }
                    assertThat(counts(breaker)).containsExactly(2L, 3L, 0L);
                    assertThat(breaker.snapshot().retryAfter()).contains(Duration.ofMinutes(2));
                });
    }

    @Test
    void soDoesAnExceptionThatCarriesOne() {
        runner.run(context -> {
            CircuitBreaker breaker = registry(context).get("stock");
            for (int status : new int[] {404, 400, 500}) {
                String url = backend.url(status);
                assertThatThrownBy(() -> breaker.run(() -> {
                            throw new HttpException(retrofit(url));
                        }))
                        .isInstanceOf(HttpException.class);
                assertThatThrownBy(() -> breaker.run(() ->
                                ClientBuilder.newClient().target(url).request().get(String.class)))
                        .isInstanceOf(jakarta.ws.rs.WebApplicationException.class);
            }
            assertThat(counts(breaker)).containsExactly(4L, 2L, 0L);
        });
    }
}
