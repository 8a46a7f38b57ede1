package dev.circuitbreaker.spring.jdbc;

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
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.datasource.ConnectionProxy;
import org.springframework.util.ClassUtils;

/**
 * Stands for a connection, or for a statement, result set or metadata that came from one. It has the real object's
 * interfaces, passes each call to the {@link Loan}, and sees to it that every way back leads to the same connection.
 */
final class JdbcWrapper implements InvocationHandler {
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
    final Object proxy;
    private final @Nullable JdbcWrapper parent;

    /** So that asking twice for one result set gives one object. */
    private @Nullable JdbcWrapper latestChild;

    JdbcWrapper(Loan loan, Object real, @Nullable JdbcWrapper parent) {
        this.loan = loan;
        this.real = real;
        this.parent = parent;
        this.proxy = Proxy.newProxyInstance(LOADER, INTERFACES.get(real.getClass()), this);
    }

    /** Returns the wrapper behind an object, if it is one of ours. */
    static @Nullable JdbcWrapper behind(@Nullable Object object) {
        return object instanceof Proxy && Proxy.getInvocationHandler(object) instanceof JdbcWrapper ours ? ours : null;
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
            child = new JdbcWrapper(loan, result, this);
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
