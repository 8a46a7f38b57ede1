package dev.circuitbreaker.spring.aop.waiting;

import dev.circuitbreaker.core.engine.Shutdown;
import dev.circuitbreaker.core.engine.Work;
import dev.circuitbreaker.core.util.Checks;
import dev.circuitbreaker.core.util.Nanos;
import dev.circuitbreaker.spring.CanWait;
import dev.circuitbreaker.spring.aop.read.Declarations;
import dev.circuitbreaker.spring.aop.read.Delivery;
import dev.circuitbreaker.spring.aop.read.FrameworkMethods;
import dev.circuitbreaker.spring.aop.read.Methods;
import dev.circuitbreaker.spring.setup.BareDurations;
import dev.circuitbreaker.spring.setup.SetupException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;

/** Internal. Reads the {@link CanWait} methods of a class, and stops start-up for any that could not wait. */
public final class WaitingMethods {
    private static final String KAFKA = "org.springframework.kafka.annotation.";

    /** Frameworks call a method with one of these whether it is public or not. */
    private static final Pattern CALLED = Pattern.compile("\\w+Listeners?|(Kafka|Rabbit|Sqs)Handler|Schedule[ds]");

    final Shutdown shutdown = new Shutdown();
    private final Declarations declarations;
    private final Environment environment;
    private final Map<Class<?>, Map<Method, Declared>> byClass = new ConcurrentHashMap<>();

    /** One method. It {@code listensToKafka} if what it throws goes straight to a Kafka container. */
    public record Declared(Work work, boolean repeats, boolean onType, boolean listensToKafka) {}

    public WaitingMethods(Declarations declarations, Environment environment) {
        this.declarations = declarations;
        this.environment = environment;
    }

    public Map<Method, Declared> of(Class<?> beanClass) {
        Class<?> type = ClassUtils.getUserClass(beanClass);
        return declarations.appearIn(type) ? byClass.computeIfAbsent(type, this::read) : Map.of();
    }

    boolean exist() {
        return byClass.values().stream().anyMatch(found -> !found.isEmpty());
    }

    private Map<Method, Declared> read(Class<?> type) {
        CanWait onType = AnnotatedElementUtils.findMergedAnnotation(type, CanWait.class);
        Map<Method, Declared> found = new HashMap<>();
        for (Method method : Methods.of(type)) {
            CanWait own = AnnotatedElementUtils.findMergedAnnotation(method, CanWait.class);
            CanWait written = own == null && isCoveredByType(method, type) ? onType : own;
            if (written != null) {
                MergedAnnotation<?> listener = Methods.annotationsOf(
                                Methods.hasAny(method, KAFKA + "KafkaHandler") ? type : method)
                        .get(KAFKA + "KafkaListener");
                check(method, own != null);
                found.put(
                        method,
                        new Declared(
                                work(method, written),
                                written.repeat(),
                                own == null,
                                listener.isPresent()
                                        && listener.getString("errorHandler").isEmpty()));
            }
        }
        if (onType != null && found.isEmpty() && !Modifier.isAbstract(type.getModifiers())) {
            throw new SetupException(
                    "@CanWait on " + type.getName() + " covers no method.",
                    "Make one public, or put the annotation on it.");
        }
        return Map.copyOf(found);
    }

    private static boolean isCoveredByType(Method method, Class<?> type) {
        return isCalledByFramework(method) || (Methods.isCoverable(method) && !FrameworkMethods.include(method, type));
    }

    private static boolean isCalledByFramework(Method method) {
        return Methods.annotationsOf(method).stream()
                .anyMatch(it -> CALLED.matcher(it.getType().getSimpleName()).matches());
    }

    private static void check(Method method, boolean isOwn) {
        String barred = Methods.barredBy(method);
        if (!barred.isEmpty()) {
            throw mistake(
                    method,
                    "the method is " + barred + ", so Spring's proxy cannot intercept it",
                    "Make it a public instance method that is not final (in Kotlin: open)");
        }
        if (FrameworkMethods.makesOrEndsABean(method)) {
            throw mistake(
                    method,
                    "Spring calls this method to make or destroy a bean, with no proxy",
                    "Put the annotation on the method that does the work, in a bean of its own");
        }
        Class<?> returned = method.getReturnType();
        var adapter = ReactiveAdapterRegistry.getSharedInstance().getAdapter(returned);
        if (KotlinDetector.isSuspendingFunction(method)
                || (adapter != null && adapter.getDescriptor().isDeferred())
                || (isOwn && Delivery.comesLater(returned))) {
            throw mistake(
                    method,
                    "its work runs after it has returned, and so cannot wait",
                    "Make it a blocking method that returns a finished value, or remove the annotation and set max-wait for the service");
        }
        if ((adapter != null || Methods.hasAny(method, "org.springframework.scheduling.annotation.Async"))
                && Methods.isListener(method)) {
            throw mistake(
                    method,
                    "its container acknowledges a message before the work is done, or when its future fails",
                    "Make it a blocking method, with no @Async");
        }
    }

    private Work work(Method method, CanWait written) {
        try {
            String text = environment.resolveRequiredPlaceholders(written.value());
            BareDurations.check("@CanWait on " + Methods.describe(method) + ": its value", text, false);
            Duration wait = Checks.positive("wait", DurationStyle.detectAndParse(text.strip(), ChronoUnit.SECONDS));
            return new Work(Nanos.of(wait), written.repeat(), shutdown);
        } catch (IllegalArgumentException bad) {
            throw mistake(method, String.valueOf(bad.getMessage()), "Give it a duration such as 30s or 4m");
        }
    }

    public static SetupException mistake(Method method, String problem, String cure) {
        return new SetupException("@CanWait on " + Methods.describe(method) + ": " + problem + ".", cure + ".");
    }
}
