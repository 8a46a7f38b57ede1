package dev.circuitbreaker.spring.aop.check;

import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.asm.Type;

/**
 * Finds calls through {@code this} to a bean's annotated methods, which pass no proxy. It reads the bean's own class
 * file, and follows {@code this} from each way in through helpers, lambdas and the methods that compilers add.
 */
final class SelfCalls extends ClassVisitor {
    private final Class<?> type;
    private final Map<String, Method> declared = new HashMap<>();

    /** What each method calls on {@code this}. Methods go by name and descriptor. */
    private final Map<String, Set<String>> calls = new HashMap<>();

    /** Every method that the class calls, on whatever object. */
    private final Set<String> called = new HashSet<>();

    private SelfCalls(Class<?> type, Collection<Method> all) {
        super(SpringAsmInfo.ASM_VERSION);
        this.type = type;
        all.forEach(one -> declared.put(signature(one), one));
    }

    /** Gives each caller and the annotated method that it calls. */
    static void find(Class<?> type, Collection<Method> annotated, BiConsumer<Method, Method> found) {
        if (!annotated.isEmpty()) {
            new SelfCalls(type, annotated).report(found);
        }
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

    private void report(BiConsumer<Method, Method> found) {
        try (InputStream file = type.getResourceAsStream("/" + Type.getInternalName(type) + ".class")) {
            new ClassReader(file).accept(this, ClassReader.SKIP_DEBUG | ClassReader.SKIP_FRAMES);
        } catch (IOException | RuntimeException unreadable) {
            LogFactory.getLog(SelfCalls.class).debug("Cannot look for calls through 'this' in " + type, unreadable);
            return;
        }
        for (Method caller : type.getDeclaredMethods()) {
            if (isWayIn(caller)) {
                follow(caller, signature(caller), new HashSet<>(), found);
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

    private void follow(Method caller, String from, Set<String> seen, BiConsumer<Method, Method> found) {
        for (String signature : calls.getOrDefault(from, Set.of())) {
            Method callee = declared.get(signature);
            if (callee == null && seen.add(signature)) {
                follow(caller, signature, seen, found);
            } else if (callee != null) {
                found.accept(caller, callee);
            }
        }
    }
}
