package dev.circuitbreaker.spring.aop.read;

import static java.util.Objects.requireNonNullElse;

import dev.circuitbreaker.spring.CircuitProtected;
import dev.circuitbreaker.spring.setup.SetupException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;
import org.springframework.util.function.SingletonSupplier;

/** Finds one protected method's fallbacks, and checks that they fit it. */
record FallbackResolver(
        Method method, Class<?> owner, CircuitProtected annotation, Delivery delivery, BeanFactory beans) {

    static String cure(Method method) {
        return "Give the fallback the parameters (" + Methods.parameters(method)
                + ") or none, then optionally an exception";
    }

    Fallbacks resolve() {
        String name = annotation.fallbackMethod();
        if (name.isEmpty()) {
            if (!annotation.fallbackBean().isEmpty()) {
                throw mistake("it has a fallbackBean but no fallbackMethod", "Name the method too");
            }
            return new Fallbacks(List.of(), List.of());
        }
        Class<?> holder = holder();
        List<Fallback> fitting = new ArrayList<>();
        List<Method> unfit = new ArrayList<>();
        List<Method> named = Methods.of(holder).stream()
                .filter(it -> Methods.isNamed(it, name) && !(holder == owner && it.equals(method)))
                .toList();
        for (Method candidate : named) {
            Fallback fallback = match(candidate, holder);
            if (fallback == null) {
                unfit.add(candidate);
            } else {
                check(fallback, holder, fitting);
                fitting.add(fallback);
            }
        }
        if (fitting.isEmpty()) {
            String problem = unfit.isEmpty()
                    ? holder.getName() + " has no fallback method named '" + name + "'"
                    : "the parameters of fallback " + Methods.describe(unfit.get(0)) + " do not fit";
            throw mistake(problem, (unfit.isEmpty() ? "Add it, or correct the name. " : "") + cure(method));
        }
        return new Fallbacks(fitting, unfit);
    }

    private Class<?> holder() {
        String bean = annotation.fallbackBean();
        Class<?> type = bean.isEmpty() ? owner : classOf(bean, beans);
        if (type == null) {
            throw mistake("there is no fallbackBean named '" + bean + "'", "Define it, or correct the name");
        }
        return type;
    }

    static @Nullable Class<?> classOf(String bean, BeanFactory beans) {
        Class<?> type = beans.containsBean(bean) ? beans.getType(bean) : null;
        return type == null ? null : ClassUtils.getUserClass(type);
    }

    private @Nullable Fallback match(Method candidate, Class<?> holder) {
        List<Class<?>> wanted = parameterTypes(method, owner);
        List<Class<?>> taken = parameterTypes(candidate, holder);
        for (int arguments : new int[] {wanted.size(), 0}) {
            int extra = taken.size() - arguments;
            Class<?> exception = extra == 1 ? taken.get(arguments) : null;
            boolean shaped = exception == null ? extra == 0 : Throwable.class.isAssignableFrom(exception);
            if (shaped
                    && IntStream.range(0, arguments)
                            .allMatch(i -> ClassUtils.isAssignable(taken.get(i), wanted.get(i)))) {
                boolean suspends = KotlinDetector.isSuspendingFunction(candidate);
                return new Fallback(candidate, holder, arguments, exception, suspends, target(candidate));
            }
        }
        return null;
    }

    private static List<Class<?>> parameterTypes(Method method, Class<?> owner) {
        // A suspending function's last parameter is the compiler's.
        return IntStream.range(0, method.getParameterCount() - (KotlinDetector.isSuspendingFunction(method) ? 1 : 0))
                .<Class<?>>mapToObj(
                        i -> ResolvableType.forMethodParameter(method, i, owner).resolve(method.getParameterTypes()[i]))
                .toList();
    }

    private @Nullable Supplier<Object> target(Method candidate) {
        if (annotation.fallbackBean().isEmpty()) {
            return null;
        }
        return SingletonSupplier.of(() -> {
            Object bean = beans.getBean(annotation.fallbackBean());
            // A method that the proxy does not pass on would run on the proxy's own, empty fields.
            boolean passedOn = (candidate.getModifiers() & (Modifier.PRIVATE | Modifier.FINAL)) == 0
                    && candidate.getDeclaringClass().isInstance(bean);
            return passedOn ? bean : requireNonNullElse(AopProxyUtils.getSingletonTarget(bean), bean);
        });
    }

    private void check(Fallback fallback, Class<?> holder, List<Fallback> others) {
        String subject = "fallback " + Methods.describe(fallback.method());
        ResolvableType wanted = ResolvableType.forMethodReturnType(method, owner);
        ResolvableType given = ResolvableType.forMethodReturnType(fallback.method(), holder);
        if (fallback.suspends() && !KotlinDetector.isSuspendingFunction(method)) {
            throw mistake(subject + " suspends, and the method does not", "Remove 'suspend' from the fallback");
        }
        if (!fits(wanted, given)) {
            throw mistake(subject + " returns " + given, "Make it return " + wanted);
        }
        for (Class<?> thrown : fallback.method().getExceptionTypes()) {
            // One that passes its exception on has to declare that exception's type, or a wider one.
            boolean rethrows = fallback.exception() != null
                    && (thrown.isAssignableFrom(fallback.exception()) || thrown == Exception.class);
            if (!rethrows && !mayThrow(thrown)) {
                throw mistake(
                        subject + " throws " + thrown.getName() + ", which the method does not declare",
                        "Declare it on the method, or remove it from the fallback");
            }
        }
        for (Fallback other : others) {
            if (other.exception() == fallback.exception()) {
                throw mistake(
                        subject + " and " + Methods.describe(other.method())
                                + " are ambiguous: they answer the same calls",
                        "Remove or rename one of them");
            }
        }
    }

    private static boolean fits(ResolvableType wanted, ResolvableType given) {
        if (Stream.of(wanted, given)
                .allMatch(type ->
                        type.toClass() == void.class || type.toClass().getName().equals("kotlin.Unit"))) {
            return true;
        }
        boolean open = wanted.resolve() == null
                || given.resolve() == null
                || wanted.hasUnresolvableGenerics()
                || given.hasUnresolvableGenerics();
        // With a type variable left open, only the classes can be compared.
        return open ? ClassUtils.isAssignable(wanted.toClass(), given.toClass()) : wanted.isAssignableFrom(given);
    }

    private boolean mayThrow(Class<?> thrown) {
        // A future or a publisher can carry any exception, and Kotlin declares none.
        return !delivery.blocks()
                || KotlinDetector.isKotlinType(owner)
                || Stream.concat(Stream.of(RuntimeException.class, Error.class), Stream.of(method.getExceptionTypes()))
                        .anyMatch(allowed -> allowed.isAssignableFrom(thrown));
    }

    private SetupException mistake(String problem, String cure) {
        return Methods.mistake(method, problem, cure);
    }
}
