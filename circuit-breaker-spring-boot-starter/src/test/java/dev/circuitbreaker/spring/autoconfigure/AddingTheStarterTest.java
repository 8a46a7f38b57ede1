package dev.circuitbreaker.spring.autoconfigure;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.security.config.Customizer.withDefaults;

import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.spring.testing.App;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.aop.support.AopUtils;
import org.springframework.batch.core.configuration.annotation.StepScope;
import org.springframework.batch.core.job.builder.JobBuilder;
import org.springframework.batch.core.job.builder.SimpleJobBuilder;
import org.springframework.batch.core.repository.JobRepository;
import org.springframework.batch.core.step.builder.StepBuilder;
import org.springframework.batch.core.step.tasklet.Tasklet;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.BeanDefinitionRegistryPostProcessor;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.boot.WebApplicationType;
import org.springframework.cloud.stream.binder.test.InputDestination;
import org.springframework.cloud.stream.binder.test.TestChannelBinderConfiguration;
import org.springframework.cloud.stream.binding.BindingService;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.graphql.data.method.annotation.Argument;
import org.springframework.graphql.data.method.annotation.QueryMapping;
import org.springframework.http.HttpStatus;
import org.springframework.integration.core.MessagingTemplate;
import org.springframework.integration.dsl.IntegrationFlow;
import org.springframework.messaging.MessageChannel;
import org.springframework.messaging.support.GenericMessage;
import org.springframework.security.access.prepost.PreAuthorize;
import org.springframework.security.config.annotation.method.configuration.EnableMethodSecurity;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.stereotype.Controller;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.util.ClassUtils;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

/** Starts ordinary applications with and without the starter, with no settings, and compares them. */
class AddingTheStarterTest {
    private static final String WITHOUT =
            "spring.autoconfigure.exclude=" + CircuitProtectionAutoConfiguration.class.getName() + ","
                    + SpringCloudProtectionAutoConfiguration.class.getName();

    private record Seen(Map<String, String> beans, Set<String> routes, Object answers) {}

    /** Returns the answers, which it has found to be the same. */
    private static Object compare(
            WebApplicationType type, List<Class<?>> beans, Function<App, Object> use, String... properties) {
        List<Seen> both = new ArrayList<>();
        for (boolean added : List.of(false, true)) {
            String[] all = Stream.concat(Stream.of(properties), added ? Stream.of() : Stream.of(WITHOUT))
                    .toArray(String[]::new);
            try (App app = new App(type, beans, all)) {
                assertThat(app.context.getBeanNamesForType(CircuitBreakerRegistry.class))
                        .hasSize(added ? 1 : 0);
                both.add(new Seen(theirBeans(app.context), routes(app.context), use.apply(app)));
            }
        }
        assertThat(both.get(1).answers).isEqualTo(both.get(0).answers);
        assertThat(both.get(1).routes).isEqualTo(both.get(0).routes);
        assertThat(both.get(1).beans).containsExactlyInAnyOrderEntriesOf(both.get(0).beans);
        return both.get(1).answers;
    }

    /** Says of each bean that is not the starter's what it is, and whether it has a proxy. */
    private static Map<String, String> theirBeans(ConfigurableApplicationContext context) {
        Map<String, String> beans = new TreeMap<>();
        for (String name : context.getBeanDefinitionNames()) {
            Object bean = context.getBeanFactory().getSingleton(name);
            String source =
                    ((BeanDefinitionRegistry) context).getBeanDefinition(name).getFactoryBeanName();
            if (name.startsWith("circuit")
                    || name.startsWith("dev.circuitbreaker")
                    || String.valueOf(source).contains(".actuate.Health")) {
                // Frameworks take any bean of these types for the application's own.
                assertThat(bean)
                        .as(name)
                        .isNotInstanceOfAny(
                                Supplier.class, Function.class, Consumer.class, Runnable.class, Callable.class);
            } else if (bean != null && !name.endsWith("CircuitBreakerInterfaceClientsAutoConfiguration")) {
                // Any factory switches that one on, and HttpServiceGroupsBoot4Test shows that it changes no client.
                beans.put(
                        name.replaceFirst("^\\d+", ""),
                        ClassUtils.getUserClass(bean).getName().replaceAll("\\$\\$Lambda.*|.*\\$Proxy\\d+", "") + " "
                                + AopUtils.isAopProxy(bean));
            }
        }
        return beans;
    }

    private static Set<String> routes(ConfigurableApplicationContext context) {
        Set<String> routes = new TreeSet<>();
        context.getBeansOfType(org.springframework.web.servlet.mvc.method.RequestMappingInfoHandlerMapping.class)
                .values()
                .forEach(
                        mapping -> mapping.getHandlerMethods().keySet().forEach(route -> routes.add(route.toString())));
        context.getBeansOfType(org.springframework.web.reactive.result.method.RequestMappingInfoHandlerMapping.class)
                .values()
                .forEach(
                        mapping -> mapping.getHandlerMethods().keySet().forEach(route -> routes.add(route.toString())));
        return routes;
    }

    private static String answer(HttpResponse<String> response) {
        return response.statusCode() + " "
                + new TreeSet<>(response.headers().map().keySet()) + " "
                + response.body().replaceAll("\"(timestamp|requestId)\":\"[^\"]*\"", "");
    }

    static class Orders {
        final List<String> consumed = new CopyOnWriteArrayList<>();

        @Bean
        Consumer<String> orders() {
            return consumed::add;
        }
    }

    private static final String STREAM = "test.with=springframework.cloud,cloud.stream,cloud.function,integration";

    private static List<String> bindings(App app) {
        BindingService service = app.bean(BindingService.class);
        return Stream.concat(Stream.of(service.getConsumerBindingNames()), Stream.of(service.getProducerBindingNames()))
                .toList();
    }

    @Test
    void aStreamConsumerGetsEveryMessage() {
        Object answers = compare(
                WebApplicationType.NONE,
                List.of(Orders.class, TestChannelBinderConfiguration.class),
                app -> {
                    assertThat(bindings(app)).containsExactly("orders-in-0");
                    IntStream.range(0, 5)
                            .forEach(i -> app.bean(InputDestination.class)
                                    .send(new GenericMessage<>(("o-" + i).getBytes(UTF_8))));
                    return app.bean(Orders.class).consumed;
                },
                STREAM);
        assertThat(answers).isEqualTo(List.of("o-0", "o-1", "o-2", "o-3", "o-4"));
    }

    @Test
    void aStreamApplicationWithNoFunctionPublishesNothing() {
        assertThat(compare(
                        WebApplicationType.NONE,
                        List.of(TestChannelBinderConfiguration.class),
                        AddingTheStarterTest::bindings,
                        STREAM))
                .isEqualTo(List.of());
    }

    static class Nightly {
        final List<String> done = new CopyOnWriteArrayList<>();

        @Bean
        @StepScope
        Tasklet work() {
            return (contribution, chunk) -> {
                done.add(chunk.getStepContext().getStepName());
                return null;
            };
        }

        /** Spring Batch 6 moved {@code Job}, so this does not name the type. */
        @Bean
        static BeanDefinitionRegistryPostProcessor job() {
            return registry -> {
                var beans = (BeanFactory) registry;
                var job = new RootBeanDefinition(
                        ClassUtils.getMethod(SimpleJobBuilder.class, "build").getReturnType());
                job.setInstanceSupplier(() -> {
                    JobRepository jobs = beans.getBean(JobRepository.class);
                    return new JobBuilder("nightly", jobs)
                            .start(new StepBuilder("export", jobs)
                                    .tasklet(
                                            beans.getBean("work", Tasklet.class),
                                            beans.getBean(PlatformTransactionManager.class))
                                    .build())
                            .build();
                });
                registry.registerBeanDefinition("nightly", job);
            };
        }
    }

    @Test
    void aBatchJobRuns() {
        assertThat(compare(
                        WebApplicationType.NONE,
                        List.of(Nightly.class),
                        app -> app.bean(Nightly.class).done,
                        "test.with=batch,jdbc,sql"))
                .isEqualTo(List.of("export"));
    }

    static class Flows {
        @Bean
        IntegrationFlow shout() {
            return flow -> flow.<String, String>transform(text -> text + "!");
        }
    }

    @Test
    void anIntegrationFlowAnswers() {
        Function<App, Object> use = app -> new MessagingTemplate()
                .convertSendAndReceive(app.context.getBean("shout.input", MessageChannel.class), "hello", String.class);
        assertThat(compare(WebApplicationType.NONE, List.of(Flows.class), use, "test.with=integration"))
                .isEqualTo("hello!");
    }

    @Controller
    static class Greetings {
        @QueryMapping
        public String greeting(@Argument String name) {
            return "hello " + name;
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"SERVLET", "REACTIVE"})
    void graphQlAnswers(WebApplicationType type) {
        Function<App, Object> use = app -> Stream.of("{ greeting(name: \\\"ada\\\") }", "{ unknown }")
                .map(query -> answer(app.post("/graphql", "{'query': '" + query + "'}")))
                .toList();
        assertThat(compare(type, List.of(Greetings.class), use, "test.with=graphql"))
                .asString()
                .contains("hello ada", "ValidationError");
    }

    @RestController
    static class Pages {
        @GetMapping("/pages/{id}")
        public String page(@PathVariable int id) {
            return switch (id) {
                case 1 -> "one";
                case 2 -> throw new ResponseStatusException(HttpStatus.GONE);
                default -> throw new IllegalStateException("broken");
            };
        }

        @PostMapping("/circuitbreakers/{name}")
        public String upload(@RequestBody String body) {
            return "got " + body.length();
        }

        @GetMapping("/admin")
        @PreAuthorize("hasRole('ADMIN')")
        public String admin() {
            return "secret";
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"SERVLET", "REACTIVE"})
    void controllersAnswer(WebApplicationType type) {
        Function<App, Object> use = app -> Stream.concat(
                        Stream.of("/pages/1", "/pages/2", "/pages/3", "/pages/x", "/absent", "/actuator/health")
                                .map(path -> app.get(path)),
                        Stream.of(app.post("/circuitbreakers/mine", "x".repeat(70_000)), app.post("/pages/1", "{}")))
                .map(AddingTheStarterTest::answer)
                .toList();
        assertThat(compare(type, List.of(Pages.class), use))
                .asString()
                .contains("one", "410 ", "500 ", "400 ", "404 ", "UP", "got 70000", "405 ");
    }

    @EnableMethodSecurity
    static class Secured {
        @Bean
        SecurityFilterChain security(HttpSecurity http) throws Exception {
            return http.authorizeHttpRequests(requests -> requests.anyRequest().authenticated())
                    .httpBasic(withDefaults())
                    .build();
        }
    }

    @Test
    void securityLetsTheSameCallersIn() {
        String ada = "Basic " + Base64.getEncoder().encodeToString("user:pw".getBytes(UTF_8));
        Function<App, Object> use = app -> Stream.of(
                        app.get("/pages/1"),
                        app.get("/pages/1", "Authorization", ada),
                        app.get("/admin", "Authorization", ada))
                .map(AddingTheStarterTest::answer)
                .toList();
        assertThat(compare(
                        WebApplicationType.SERVLET,
                        List.of(Pages.class, Secured.class),
                        use,
                        "test.with=security",
                        "spring.security.user.password=pw"))
                .asString()
                .containsSubsequence("401 ", "200 ", "403 ");
    }
}
