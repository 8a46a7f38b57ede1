package dev.circuitbreaker.spring.outcomes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerFactory;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.OutcomeClassifier;
import dev.circuitbreaker.spring.testing.Contexts;
import feign.Feign;
import feign.RequestLine;
import io.grpc.CallOptions;
import io.grpc.Context;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.Server;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCalls;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.Id;
import jakarta.persistence.Version;
import jakarta.validation.constraints.PositiveOrZero;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.ai.retry.NonTransientAiException;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.core.annotation.Order;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;
import software.amazon.awssdk.awscore.exception.AwsErrorDetails;
import software.amazon.awssdk.awscore.exception.AwsServiceException;

/** Whose fault it was, with the real libraries. */
class BlameTest extends Contexts {
    private static final String DATABASE = "jdbc:h2:mem:blame;DB_CLOSE_DELAY=-1";

    private static String verdict(ApplicationContext context, CircuitBreaker.Action<?> action) {
        CircuitBreaker breaker = context.getBean(CircuitBreakerFactory.class).create("dependency");
        assertThatThrownBy(() -> breaker.run(action)).isInstanceOf(Exception.class);
        return List.of("success", "failure", "ignored").get(counts(breaker).indexOf(1L));
    }

    @Test
    void jdbcAnswersAreSuccesses() {
        JdbcTemplate jdbc = new JdbcTemplate(new DriverManagerDataSource(DATABASE));
        jdbc.execute("create table items (id int primary key); insert into items values (1), (2)");
        String duplicate = "insert into items values (1)";
        runner.run(context -> {
            assertThat(List.of(
                            verdict(context, () -> jdbc.update(duplicate)),
                            verdict(
                                    context,
                                    () -> jdbc.queryForObject("select id from items where id = 3", Integer.class)),
                            verdict(context, () -> jdbc.queryForObject("select id from items", Integer.class)),
                            verdict(context, () -> {
                                try (Connection plain = DriverManager.getConnection(DATABASE);
                                        Statement statement = plain.createStatement()) {
                                    statement.execute(duplicate);
                                }
                            })))
                    .containsOnly("success");
            JdbcTemplate absent = new JdbcTemplate(new DriverManagerDataSource("jdbc:h2:mem:absent;IFEXISTS=TRUE"));
            assertThat(verdict(context, () -> absent.update(duplicate))).isEqualTo("failure");
        });
        runner.withPropertyValues("circuit-breaker.defaults.record-exceptions=java.sql.SQLException")
                .run(context -> assertThat(verdict(context, () -> jdbc.update(duplicate)))
                        .isEqualTo("failure"));
    }

    @Entity(name = "Stock")
    static class Stock {
        @Id
        int id = 1;

        @Version
        int version;

        @PositiveOrZero
        int count;
    }

    @Test
    void jpaAnswersAreSuccesses() {
        var jpa = new LocalContainerEntityManagerFactoryBean();
        jpa.setDataSource(new DriverManagerDataSource(DATABASE));
        jpa.setManagedTypes(PersistenceManagedTypes.of(Stock.class.getName()));
        jpa.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
        jpa.getJpaPropertyMap().put("hibernate.hbm2ddl.auto", "create");
        jpa.afterPropertiesSet();
        Consumer<Consumer<EntityManager>> commit = work -> {
            try (EntityManager entities = jpa.getNativeEntityManagerFactory().createEntityManager()) {
                entities.getTransaction().begin();
                try {
                    work.accept(entities);
                } catch (RuntimeException thrown) {
                    entities.getTransaction().rollback();
                    throw thrown;
                }
                entities.getTransaction().commit();
            }
        };
        commit.accept(entities -> entities.persist(new Stock()));
        commit.accept(entities -> entities.find(Stock.class, 1).count++);
        runner.run(context -> assertThat(Stream.<Consumer<EntityManager>>of(
                                entities -> entities.persist(new Stock()),
                                entities -> entities.merge(new Stock()),
                                entities -> entities.find(Stock.class, 1).count -= 5,
                                entities -> entities.createQuery("from Stock where id = 2")
                                        .getSingleResult())
                        .map(work -> verdict(context, () -> commit.accept(work))))
                .containsOnly("success"));
        jpa.destroy();
    }

    @Test
    void grpcCountsByStatus() throws Exception {
        var oneByte = new MethodDescriptor.Marshaller<Integer>() {
            @Override
            public InputStream stream(Integer code) {
                return new ByteArrayInputStream(new byte[] {code.byteValue()});
            }

            @Override
            public Integer parse(InputStream stream) {
                try {
                    return stream.read();
                } catch (IOException unreadable) {
                    throw new UncheckedIOException(unreadable);
                }
            }
        };
        var method = MethodDescriptor.newBuilder(oneByte, oneByte)
                .setType(MethodDescriptor.MethodType.UNARY)
                .setFullMethodName("stock/fail")
                .build();
        Server server = NettyServerBuilder.forAddress(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
                .addService(ServerServiceDefinition.builder("stock")
                        .addMethod(
                                method,
                                ServerCalls.asyncUnaryCall((code, reply) ->
                                        reply.onError(Status.fromCodeValue(code).asException())))
                        .build())
                .build()
                .start();
        ManagedChannel channel = NettyChannelBuilder.forAddress("127.0.0.1", server.getPort())
                .usePlaintext()
                .build();
        try {
            runner.run(context -> {
                Map<String, List<String>> byVerdict = Stream.of(Status.Code.values())
                        .skip(1)
                        .collect(Collectors.groupingBy(
                                code -> verdict(
                                        context,
                                        () -> ClientCalls.futureUnaryCall(
                                                        channel.newCall(method, CallOptions.DEFAULT), code.value())
                                                .get()),
                                Collectors.mapping(Enum::name, Collectors.toList())));
                assertThat(byVerdict.get("failure"))
                        .containsExactlyInAnyOrder(
                                "UNAVAILABLE",
                                "DEADLINE_EXCEEDED",
                                "RESOURCE_EXHAUSTED",
                                "INTERNAL",
                                "UNKNOWN",
                                "DATA_LOSS",
                                "CANCELLED");
                CircuitBreaker.Action<?> call =
                        () -> ClientCalls.blockingUnaryCall(channel, method, CallOptions.DEFAULT, 14);
                Context.CancellableContext left = Context.current().withCancellation();
                left.cancel(null);
                assertThat(left.call(() -> verdict(context, call))).isEqualTo("ignored");
                try {
                    Thread.currentThread().interrupt();
                    assertThat(verdict(context, call)).isEqualTo("ignored");
                } finally {
                    Thread.interrupted();
                }
                assertThat(byVerdict.get("success")).hasSize(9).contains("NOT_FOUND");
            });
        } finally {
            channel.shutdownNow();
            server.shutdownNow();
        }
    }

    @ParameterizedTest
    @CsvSource({
        "404,NoSuchKey,success",
        "400,ValidationException,success",
        "400,ThrottlingException,failure",
        "408,Late,failure",
        "429,Busy,failure",
        "500,InternalError,failure",
        "0,Unknown,failure"
    })
    void theAwsSdkCountsByStatus(int status, String code, String expected) {
        AwsServiceException error = AwsServiceException.builder()
                .statusCode(status)
                .awsErrorDetails(AwsErrorDetails.builder().errorCode(code).build())
                .build();
        runner.run(context -> assertThat(verdict(context, () -> {
                    throw new CompletionException(error);
                }))
                .isEqualTo(expected));
    }

    /** The first form is that of Spring AI's own error handler, and the second that of its auto-configuration. */
    @ParameterizedTest
    @CsvSource({
        "400 - too long,success",
        "429 - slow down,failure",
        "HTTP 404 - no model 429 - x,success",
        "HTTP 429 - slow down,failure",
        "HTTP 503 - not to be retried,failure",
        "no status,success"
    })
    void springAisClientErrorsCountByStatus(String message, String expected) {
        runner.run(context -> assertThat(verdict(context, () -> {
                    throw new NonTransientAiException(message);
                }))
                .isEqualTo(expected));
    }

    interface Raw {
        @RequestLine("GET /{status}")
        feign.Response get(@feign.Param("status") int status);
    }

    @Test
    void aReturnedFeignResponseCountsByItsStatus() throws IOException {
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", exchange -> {
            exchange.getResponseHeaders().set("Retry-After", "90");
            exchange.sendResponseHeaders(
                    Integer.parseInt(exchange.getRequestURI().getPath().substring(1)), -1);
            exchange.close();
        });
        server.start();
        Raw client = Feign.builder()
                .target(Raw.class, "http://127.0.0.1:" + server.getAddress().getPort());
        runner.withPropertyValues("circuit-breaker.defaults.failure-threshold=1")
                .run(context -> {
                    CircuitBreaker breaker = registry(context).get("stock");
                    breaker.execute(() -> client.get(404)).close();
                    breaker.execute(() -> client.get(503)).close();
                    assertThat(counts(breaker)).containsExactly(1L, 1L, 0L);
                    assertThat(breaker.snapshot().retryAfter()).contains(Duration.ofSeconds(90));
                });
        server.stop(0);
    }

    static class Opinions {
        private static OutcomeClassifier about(String message, Outcome outcome) {
            return new OutcomeClassifier() {
                @Override
                public Outcome ofException(Throwable thrown) {
                    return String.valueOf(thrown.getMessage()).contains(message) ? outcome : Outcome.FAILURE;
                }

                @Override
                public Outcome ofResult(Object result) {
                    return message.equals(result) ? outcome : Outcome.SUCCESS;
                }
            };
        }

        @Bean
        @Order(2)
        OutcomeClassifier second(CircuitBreakerRegistry needed) {
            return about("b", Outcome.IGNORED);
        }

        @Bean
        @Order(1)
        OutcomeClassifier first() {
            return about("a", Outcome.SUCCESS);
        }

        @Bean
        @Order(3)
        OutcomeClassifier third() {
            return about("d", Outcome.UNAVAILABLE);
        }

        @Bean
        @Order(4)
        OutcomeClassifier fourth() {
            return about("e", Outcome.failure(Duration.ZERO));
        }
    }

    @Test
    void classifierBeansAreAskedInOrderBeforeTheBuiltInRules() {
        runner.withUserConfiguration(Opinions.class).run(context -> {
            assertThat(Stream.of(
                                    new IOException("ab"),
                                    new SQLException("b", "23000"),
                                    new SQLException("c", "23000"),
                                    new SQLException("d", "23000"),
                                    new SQLException("e", "23000"),
                                    new IOException("c"))
                            .map(thrown -> verdict(context, () -> {
                                throw thrown;
                            })))
                    .containsExactly("success", "ignored", "success", "failure", "failure", "failure");
            registry(context).get("shop").execute(() -> "b");
            assertThat(counts(breaker(context, "shop"))).containsExactly(0L, 0L, 1L);
        });
    }
}
