package dev.circuitbreaker.spring.aop.check;

import dev.circuitbreaker.spring.aop.read.Declarations.Declaration;
import dev.circuitbreaker.spring.aop.read.FrameworkMethods;
import dev.circuitbreaker.spring.aop.read.Methods;
import dev.circuitbreaker.spring.setup.Warnings;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.asm.Type;
import org.springframework.util.ReflectionUtils;

/**
 * Warns of calls through {@code this} to a bean's protected methods, which pass no proxy. It reads the bean's own class
 * file, and follows {@code this} from each way in through helpers, lambdas and the methods that compilers add.
 */
final class SelfCalls extends ClassVisitor {
    private final Class<?> type;
    private final Map<String, Declaration> declared = new HashMap<>();

    /** What each method calls on {@code this}. Methods go by name and descriptor. */
    private final Map<String, Set<String>> calls = new HashMap<>();

    /** Every method that the class calls, on whatever object. */
    private final Set<String> called = new HashSet<>();

    SelfCalls(Class<?> type, Collection<Declaration> all) {
        super(SpringAsmInfo.ASM_VERSION);
        this.type = type;
        all.forEach(one -> declared.put(signature(one.method()), one));
    }

    private static String signature(Method method) {
        return method.getName() + Type.getMethodDescriptor(method);
    }

    @Override
    public MethodVisitor visitMethod(
            int access, String name, String descriptor, @Nullable String generics, String @Nullable [] thrown) {
        Set<String> own = new HashSet<>();
        calls.put(name + descriptor, own);
        return new CallFinder(access, (owner, signature, onThis) -> {
            called.add(signature);
            if (onThis && owner.equals(Type.getInternalName(type))) {
                own.add(signature);
            }
        });
    }

    void report(Warnings warnings) {
        try (InputStream file = type.getResourceAsStream("/" + Type.getInternalName(type) + ".class")) {
            new ClassReader(file).accept(this, ClassReader.SKIP_DEBUG | ClassReader.SKIP_FRAMES);
        } catch (IOException | RuntimeException unreadable) {
            LogFactory.getLog(SelfCalls.class).debug("Cannot look for calls through 'this' in " + type, unreadable);
            return;
        }
        for (Method caller : type.getDeclaredMethods()) {
            if (isWayIn(caller)) {
                follow(caller, signature(caller), new HashSet<>(), warnings);
            }
        }
    }

    /** A helper is judged as part of its callers. Where there is a superclass, those may be in a file that is not read. */
    private boolean isWayIn(Method method) {
        boolean helper = !Modifier.isPublic(method.getModifiers())
                && !declared.containsKey(signature(method))
                && (called.contains(signature(method)) || type.getSuperclass() != Object.class);
        return !helper && !method.isSynthetic() && !Modifier.isStatic(method.getModifiers());
    }

    private void follow(Method caller, String from, Set<String> seen, Warnings warnings) {
        for (String signature : calls.getOrDefault(from, Set.of())) {
            Declaration callee = declared.get(signature);
            if (callee == null && seen.add(signature)) {
                follow(caller, signature, seen, warnings);
            } else if (callee != null && !isExcused(caller, callee)) {
                String problem = type.getName() + "." + caller.getName()
                        + " calls it through 'this', and that call is not protected";
                warnings.warn(
                        Methods.at(callee.method(), problem),
                        "Move the method to another bean, call it through the bean's own proxy (inject that with @Lazy), or give the caller the same annotation.");
            }
        }
    }

    private boolean isExcused(Method caller, Declaration callee) {
        Set<String> under = new HashSet<>();
        boolean isFallback = false;
        for (Declaration one : declared.values()) {
            isFallback |= one.fallsBackOn(caller);
            if (one.method().equals(caller) || one.fallsBackOn(caller)) {
                under.addAll(one.names());
            }
        }
        // What a type's annotation leaves out on purpose may use the getters that it happens to cover.
        boolean leftOut =
                isFallback || ReflectionUtils.isObjectMethod(caller) || FrameworkMethods.include(caller, type);
        return under.containsAll(callee.names()) || (callee.onType() && leftOut);
    }
}
