package dev.circuitbreaker.spring.waiting;

import com.zaxxer.hikari.HikariDataSource;
import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.spring.CanWait;
import dev.circuitbreaker.spring.autoconfigure.CircuitProtectionAutoConfiguration;
import dev.circuitbreaker.spring.waiting.Plan.Transaction;
import dev.circuitbreaker.spring.waiting.Plan.Worker;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Objects;
import java.util.Properties;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.springframework.batch.core.converter.DefaultJobParametersConverter;
import org.springframework.batch.core.job.builder.JobBuilder;
import org.springframework.batch.core.launch.support.TaskExecutorJobLauncher;
import org.springframework.batch.core.repository.support.ResourcelessJobRepository;
import org.springframework.batch.core.step.builder.StepBuilder;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.core.task.SyncTaskExecutor;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.kafka.annotation.EnableKafka;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.config.ConcurrentKafkaListenerContainerFactory;
import org.springframework.kafka.config.KafkaListenerEndpointRegistry;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.listener.MessageListenerContainer;
import org.springframework.kafka.transaction.KafkaTransactionManager;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.client.RestClient;

/** Carries out a {@link Plan} in an application of its own, which can be closed and started again. */
final class Shift implements AutoCloseable {
    final Plan plan;
    final Remote remote;
    final String queue;
    final AtomicInteger batchRuns = new AtomicInteger();
    AnnotationConfigApplicationContext context;
    private final Brokers brokers;
    private final HikariDataSource pool = new HikariDataSource();
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private volatile Consumer<String> send;

    Shift(Plan plan, Brokers brokers) throws IOException {
        this.plan = plan;
        this.brokers = brokers;
        remote = new Remote(plan);
        queue = (plan.worker() == Worker.JMS ? "jms-" : "kafka-") + UUID.randomUUID();
        pool.setJdbcUrl("jdbc:h2:mem:" + queue);
        pool.setMinimumIdle(1);
        new JdbcTemplate(pool).execute("create table done (item varchar)");
        if (isOnBroker()) {
            brokers.send(queue, Plan.ITEMS);
            brokers.send(queue + "-out", List.of());
        }
    }

    private boolean isOnBroker() {
        return plan.worker() != Worker.PLAIN && plan.worker() != Worker.BATCH;
    }

    private boolean sends() {
        return isOnBroker() && plan.transaction() == Transaction.CONTAINERS;
    }

    /** Returns the effects that have been committed. */
    List<String> done() {
        return sends()
                ? brokers.committed(queue + "-out")
                : new JdbcTemplate(pool).queryForList("select item from done", String.class);
    }

    CircuitBreaker breaker() {
        return context.getBean(CircuitBreakerRegistry.class).get("remote");
    }

    MessageListenerContainer container() {
        return context.getBean(KafkaListenerEndpointRegistry.class).getListenerContainer(listener());
    }

    private String listener() {
        return (plan.worker() == Worker.KAFKA ? "record" : "batch")
                + (plan.transaction() == Transaction.OWN ? "Own" : "");
    }

    void start(Consumer<AnnotationConfigApplicationContext> more) {
        context = new AnnotationConfigApplicationContext();
        TestPropertyValues.of(
                        "wait=1m",
                        "queue=" + queue,
                        listener() + "=true",
                        "circuit-breaker.http-clients.enabled=true",
                        "circuit-breaker.services.remote.hosts=" + remote.host(),
                        "circuit-breaker.services.db.data-sources=dataSource")
                .and(plan.settings().stream())
                .applyTo(context);
        context.register(
                CircuitProtectionAutoConfiguration.class,
                Transactions.class,
                Remote.Client.class,
                Steps.class,
                Plain.class);
        context.registerBean(Shift.class, () -> this, bean -> bean.setDestroyMethodName(""));
        context.registerBean(Remote.class, () -> remote, bean -> bean.setDestroyMethodName(""));
        context.registerBean(RestClient.Builder.class, () -> RestClient.builder());
        context.registerBean("dataSource", DataSource.class, () -> new DelegatingDataSource(pool));
        context.registerBean(
                JdbcTransactionManager.class, () -> new JdbcTransactionManager(context.getBean(DataSource.class)));
        context.registerBean(Holder.class);
        if (plan.worker() == Worker.JMS) {
            send = item -> brokers.sendInSession(queue + "-out", item);
            context.registerBean("jms", SmartLifecycle.class, () -> brokers.jmsContainer(queue, sends(), this::work));
        } else if (isOnBroker()) {
            listenToKafka();
        }
        more.accept(context);
        context.refresh();
        Queue<String> items = new ConcurrentLinkedQueue<>(Plan.ITEMS);
        for (int i = 0; i < plan.threads() && !isOnBroker(); i++) {
            threads.execute(
                    plan.worker() == Worker.BATCH
                            ? this::runBatch
                            : () -> Stream.generate(items::poll)
                                    .takeWhile(Objects::nonNull)
                                    .forEach(this::work));
        }
    }

    private void listenToKafka() {
        var containers = new ConcurrentKafkaListenerContainerFactory<String, String>();
        containers.setConsumerFactory(brokers.consumers(queue));
        if (sends()) {
            var producers = brokers.transactions(queue);
            containers
                    .getContainerProperties()
                    .setKafkaAwareTransactionManager(new KafkaTransactionManager<>(producers));
            context.registerBean("producers", Object.class, () -> producers);
            send = item ->
                    new KafkaTemplate<>(producers).send(queue + "-out", item).join();
        }
        context.registerBean(
                "kafkaListenerContainerFactory", ConcurrentKafkaListenerContainerFactory.class, () -> containers);
        context.register(Listeners.class, Kafka.class);
    }

    private void work(String item) {
        Plain worker = context.getBean(Plain.class);
        if (plan.transaction() == Transaction.OWN) {
            worker.inTransaction(item);
        } else {
            worker.on(item);
        }
    }

    /** A job that has failed is started again, a second later, on the items that are left. */
    @SuppressWarnings({"deprecation", "removal"}) // These are what both versions of Spring Batch have.
    private void runBatch() {
        try {
            for (; done().size() < Plan.ITEMS.size(); Thread.sleep(1000)) {
                Queue<String> left = new ArrayDeque<>(Plan.ITEMS.subList(done().size(), Plan.ITEMS.size()));
                batchRuns.incrementAndGet();
                var jobs = new ResourcelessJobRepository();
                var step = new StepBuilder("step", jobs)
                        .<String, String>chunk(2, context.getBean(JdbcTransactionManager.class))
                        .reader(left::poll)
                        .writer(chunk -> chunk.forEach(this::work))
                        .build();
                var launcher = new TaskExecutorJobLauncher();
                launcher.setJobRepository(jobs);
                launcher.setTaskExecutor(new SyncTaskExecutor());
                launcher.run(
                        new JobBuilder("job", jobs).start(step).build(),
                        new DefaultJobParametersConverter().getJobParameters(new Properties()));
            }
        } catch (InterruptedException closed) {
            Thread.currentThread().interrupt();
        } catch (Exception broken) {
            throw new IllegalStateException(broken);
        }
    }

    @Override
    public void close() {
        context.close();
        threads.shutdownNow();
        remote.close();
        pool.close();
    }

    @EnableTransactionManagement(proxyTargetClass = true)
    static class Transactions {}

    @EnableKafka
    static class Kafka {}

    /** Holds the breakers open before any work begins. */
    static class Holder {
        Holder(Shift shift, CircuitBreakerRegistry registry) {
            if (shift.plan.fault() == Plan.Fault.HELD_OPEN) {
                registry.get("remote").holdOpen(Duration.ofSeconds(4), "test");
                // A chunk takes its connection before any work that can wait has begun.
                if (shift.plan.worker() != Worker.BATCH) {
                    registry.get("db").holdOpen(Duration.ofSeconds(2), "test");
                }
            }
        }
    }

    /** In a transaction the effect comes first, so that a repeat inside it would show. */
    static class Steps {
        private final Shift shift;
        private final Remote.Client client;
        private final RestClient http;
        private final JdbcTemplate database;

        Steps(Shift shift, Remote.Client client, RestClient.Builder http, DataSource database) {
            this.shift = shift;
            this.client = client;
            this.http = http.baseUrl("http://" + shift.remote.host()).build();
            this.database = new JdbcTemplate(database);
        }

        void take(String item) {
            boolean transacted = shift.plan.transaction() != Transaction.NONE;
            if (transacted) {
                effect(item);
            }
            for (int i = 0; i < shift.plan.calls().size(); i++) {
                String call = item + "/" + i;
                switch (shift.plan.calls().get(i)) {
                    case ANNOTATED -> client.plain(call);
                    case IDEMPOTENT -> client.idempotent(call);
                    case WITH_FALLBACK -> client.withFallback(call);
                    case HTTP -> http.post().uri("/" + call).retrieve().toBodilessEntity();
                    case DATABASE -> database.execute("select 1");
                }
            }
            if (!transacted) {
                effect(item);
            }
        }

        private void effect(String item) {
            if (shift.sends()) {
                shift.send.accept(item);
            } else {
                database.update("insert into done values (?)", item);
            }
        }
    }

    @CanWait(value = "${wait}", repeat = true)
    static class Plain {
        private final Steps steps;

        Plain(Steps steps) {
            this.steps = steps;
        }

        public void on(String item) {
            steps.take(item);
        }

        @Transactional
        public void inTransaction(String item) {
            steps.take(item);
        }
    }

    /** The annotation covers listeners that are not public too. */
    @CanWait(value = "${wait}", repeat = true)
    static class Listeners {
        private final Steps steps;

        Listeners(Steps steps) {
            this.steps = steps;
        }

        @KafkaListener(id = "record", groupId = "${queue}", topics = "${queue}", autoStartup = "${record:false}")
        void on(String item) {
            steps.take(item);
        }

        @KafkaListener(id = "recordOwn", groupId = "${queue}", topics = "${queue}", autoStartup = "${recordOwn:false}")
        @Transactional
        public void inTransaction(String item) {
            steps.take(item);
        }

        @KafkaListener(
                id = "batch",
                batch = "true",
                groupId = "${queue}",
                topics = "${queue}",
                autoStartup = "${batch:false}")
        public void onAll(List<String> items) {
            items.forEach(steps::take);
        }

        @KafkaListener(
                id = "batchOwn",
                batch = "true",
                groupId = "${queue}",
                topics = "${queue}",
                autoStartup = "${batchOwn:false}")
        @Transactional
        public void onAllInTransaction(List<String> items) {
            items.forEach(steps::take);
        }
    }
}
