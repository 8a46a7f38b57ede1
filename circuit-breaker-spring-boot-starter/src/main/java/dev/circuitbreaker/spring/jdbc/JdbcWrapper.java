package dev.circuitbreaker.spring.jdbc;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.Statement;
import java.util.Comparator;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.jdbc.datasource.ConnectionProxy;
import org.springframework.util.ClassUtils;

/**
 * Stands for a connection, or for a statement, result set or metadata that came from one. It has the real object's
 * interfaces, passes each call to the {@link Loan}, and sees to it that every way back leads to the same connection.
 */
final class JdbcWrapper implements InvocationHandler, MethodInterceptor {
    private static final ClassLoader LOADER = JdbcWrapper.class.getClassLoader();

    private static final ClassValue<Class<?>[]> INTERFACES = new ClassValue<>() {
        @Override
        protected Class<?>[] computeValue(Class<?> type) {
            Stream<Class<?>> ours =
                    Connection.class.isAssignableFrom(type) ? Stream.of(ConnectionProxy.class) : Stream.of();
            return Stream.concat(ours, interfacesOf(type))
                    .filter(JdbcWrapper::canImplement)
                    .distinct()
                    // A proxy takes a method from the first interface that has it, and vendors repeat JDBC's.
                    .sorted(Comparator.comparing(candidate -> !isJdbc(candidate)))
                    .toArray(Class<?>[]::new);
        }
    };

    final Loan loan;
    final Object real;
    private final Object proxy;
    private final @Nullable JdbcWrapper parent;

    /** So that asking twice for one result set gives one object. */
    private @Nullable JdbcWrapper latestChild;

    private JdbcWrapper(Loan loan, Object real, @Nullable JdbcWrapper parent, boolean subclass) {
        this.loan = loan;
        this.real = real;
        this.parent = parent;
        this.proxy = subclass ? subclass() : Proxy.newProxyInstance(LOADER, INTERFACES.get(real.getClass()), this);
    }

    /** Returns what stands for a connection. Some pools promise a class of their own, as Druid's does. */
    static Object lend(Loan loan, Connection real, Class<?> promised) {
        if (promised.isInterface() || canSubclass(real.getClass())) {
            return new JdbcWrapper(loan, real, null, !promised.isInterface()).proxy;
        }
        // Nothing can stand in for it, so only the wait for it was a call.
        loan.end(true);
        return real;
    }

    /** A final method would run on the subclass's own, empty fields. */
    private static boolean canSubclass(Class<?> type) {
        return !Modifier.isFinal(type.getModifiers())
                && Stream.of(type.getMethods())
                        .noneMatch(method -> Modifier.isFinal(method.getModifiers())
                                && !Modifier.isStatic(method.getModifiers())
                                && method.getDeclaringClass() != Object.class);
    }

    private Object subclass() {
        ProxyFactory factory = new ProxyFactory();
        factory.setTarget(real);
        factory.setProxyTargetClass(true);
        factory.addInterface(ConnectionProxy.class);
        factory.addAdvice(this);
        return factory.getProxy(LOADER);
    }

    /** Returns the wrapper behind an object, if it is one of ours. */
    static @Nullable JdbcWrapper behind(@Nullable Object object) {
        Object handler = object instanceof Advised subclass && subclass.getAdvisorCount() == 1
                ? subclass.getAdvisors()[0].getAdvice()
                : object instanceof Proxy ? Proxy.getInvocationHandler(object) : null;
        return handler instanceof JdbcWrapper ours ? ours : null;
    }

    /** Takes a call through the subclass, whose methods are the vendor's, as the JDBC method that it implements. */
    @Override
    public @Nullable Object invoke(MethodInvocation call) throws Throwable {
        Method own = call.getMethod();
        Method standard = ClassUtils.getMethodIfAvailable(Connection.class, own.getName(), own.getParameterTypes());
        boolean same = standard != null && standard.getReturnType() == own.getReturnType();
        return invoke(
                proxy,
                same ? requireNonNull(standard) : own,
                own.getParameterCount() == 0 ? null : call.getArguments());
    }

    @Override
    public @Nullable Object invoke(Object self, Method method, Object @Nullable [] arguments) throws Throwable {
        Class<?> owner = method.getDeclaringClass();
        if (owner == ConnectionProxy.class) {
            return real;
        }
        if (arguments != null && owner == Object.class) {
            return self == arguments[0];
        }
        if (arguments != null && method.getName().equals("unwrap") && arguments[0] instanceof Class<?> wanted) {
            // Whoever asks for a vendor's type gets the vendor's object, which we neither time nor watch.
            boolean ours = (isJdbc(wanted) || wanted == ConnectionProxy.class) && wanted.isInstance(self);
            return ours ? self : loan.pass(real, method, arguments);
        }
        if (!isJdbc(owner) && owner != AutoCloseable.class) {
            return loan.pass(real, method, arguments);
        }
        Object result = loan.call(real, method, arguments);
        return method.getReturnType().isPrimitive() ? result : wrapped(result);
    }

    private @Nullable Object wrapped(@Nullable Object result) {
        if (result instanceof Connection) {
            return parent == null ? proxy : parent.wrapped(result);
        }
        if (!(result instanceof Statement || result instanceof ResultSet || result instanceof DatabaseMetaData)) {
            return result;
        }
        if (parent != null && parent.real == result) {
            return parent.proxy;
        }
        JdbcWrapper child = latestChild;
        if (child == null || child.real != result) {
            child = new JdbcWrapper(loan, result, this, false);
            latestChild = child;
        }
        return child.proxy;
    }

    private static Stream<Class<?>> interfacesOf(Class<?> type) {
        return ClassUtils.getAllInterfacesForClassAsSet(type).stream().flatMap(JdbcWrapper::withParents);
    }

    private static Stream<Class<?>> withParents(Class<?> type) {
        return Stream.concat(Stream.of(type), Stream.of(type.getInterfaces()).flatMap(JdbcWrapper::withParents));
    }

    private static boolean canImplement(Class<?> type) {
        return Modifier.isPublic(type.getModifiers())
                && !type.isSealed()
                && type.getModule().isExported(type.getPackageName())
                && ClassUtils.isVisible(type, LOADER);
    }

    private static boolean isJdbc(Class<?> type) {
        return type.getPackageName().equals("java.sql");
    }
}
