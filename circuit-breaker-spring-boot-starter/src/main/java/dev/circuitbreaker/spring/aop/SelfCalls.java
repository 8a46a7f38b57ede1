package dev.circuitbreaker.spring.aop;

import dev.circuitbreaker.spring.aop.CallFinder.Call;
import dev.circuitbreaker.spring.aop.Declarations.Declaration;
import dev.circuitbreaker.spring.setup.Warnings;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.Opcodes;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.asm.Type;
import org.springframework.util.ReflectionUtils;

/**
 * Finds the calls through {@code this} to a bean's protected methods, which pass no proxy. From each way into the class it
 * follows {@code this} through helpers, lambdas and the methods that compilers add.
 */
final class SelfCalls {
    private final Class<?> type;
    private final Map<String, Declaration> declared = new HashMap<>();
    private final Map<String, Body> byOwner = new LinkedHashMap<>();
    /** What a virtual call reaches. */
    private final Map<String, Body> bySignature = new HashMap<>();

    private record Body(Class<?> owner, String name, String signature, int access, List<Call> calls) {}

    SelfCalls(Class<?> type, Collection<Declaration> all) {
        this.type = type;
        all.forEach(one -> declared.put(signature(one.method()), one));
    }

    private static String signature(Method method) {
        return method.getName() + Type.getMethodDescriptor(method);
    }

    void report(Warnings warnings) {
        try {
            for (Class<?> each : hierarchy()) {
                read(each);
            }
        } catch (IOException | RuntimeException unreadable) {
            LogFactory.getLog(SelfCalls.class).debug("Cannot look for calls through 'this' in " + type, unreadable);
            return;
        }
        Set<String> called = new HashSet<>();
        byOwner.values().forEach(body -> body.calls.forEach(call -> called.add(call.signature())));
        for (Body caller : byOwner.values()) {
            // A helper that is not public is judged as part of its callers.
            boolean helper = !Modifier.isPublic(caller.access)
                    && !declared.containsKey(caller.signature)
                    && called.contains(caller.signature);
            if ((caller.access & (Opcodes.ACC_STATIC | Opcodes.ACC_SYNTHETIC)) == 0
                    && !isOverridden(caller)
                    && !helper) {
                follow(caller, new HashSet<>(), callee -> {
                    if (!isExcused(caller, callee)) {
                        String problem = caller.owner.getName() + "." + caller.name
                                + " calls it through 'this', and that call is not protected";
                        warnings.warn(
                                Methods.at(callee.method(), problem),
                                "Move the method to another bean, call it through the bean's own proxy (inject that with @Lazy), or give the caller the same annotation.");
                    }
                });
            }
        }
    }

    private boolean isOverridden(Body body) {
        return !body.equals(bySignature.getOrDefault(body.signature, body)) && !Modifier.isPrivate(body.access);
    }

    private boolean isExcused(Body caller, Declaration callee) {
        Method method = Methods.of(type).stream()
                .filter(it ->
                        it.getDeclaringClass() == caller.owner && signature(it).equals(caller.signature))
                .findFirst()
                .orElse(null);
        if (method == null) {
            return callee.onType();
        }
        Set<String> under = new HashSet<>();
        boolean isFallback = false;
        for (Declaration one : declared.values()) {
            isFallback |= one.fallsBackOn(method);
            if (one.method().equals(method) || one.fallsBackOn(method)) {
                under.addAll(one.names());
            }
        }
        // What a type's annotation leaves out on purpose may use the getters that it happens to cover.
        return under.containsAll(callee.names())
                || (callee.onType()
                        && (isFallback
                                || ReflectionUtils.isObjectMethod(method)
                                || FrameworkMethods.include(method, type)));
    }

    private void follow(Body body, Set<Body> seen, Consumer<Declaration> found) {
        if (!seen.add(body)) {
            return;
        }
        for (Call call : body.calls.stream().filter(Call::onThis).toList()) {
            Body named = byOwner.get(call.owner() + "." + call.signature());
            boolean fixed = named != null && (named.access & (Modifier.PRIVATE | Modifier.STATIC)) != 0;
            Declaration callee = fixed || (named == null && !call.virtual()) ? null : declared.get(call.signature());
            if (callee != null) {
                found.accept(callee);
            }
            Body next = fixed || !call.virtual() ? named : callee == null ? bySignature.get(call.signature()) : null;
            if (next != null) {
                follow(next, seen, found);
            }
        }
    }

    /** Returns the classes from the bean's own upwards, and then their interfaces. */
    private List<Class<?>> hierarchy() {
        List<Class<?>> all = new ArrayList<>();
        for (Class<?> each = type; each != null; each = each.getSuperclass()) {
            all.add(each);
        }
        for (int i = 0; i < all.size(); i++) {
            all.addAll(List.of(all.get(i).getInterfaces()));
        }
        return all.stream()
                .distinct()
                .filter(each -> !each.getName().startsWith("java.") && !Proxy.isProxyClass(each))
                .toList();
    }

    private void read(Class<?> owner) throws IOException {
        String path = Type.getInternalName(owner);
        ClassVisitor methods = new ClassVisitor(SpringAsmInfo.ASM_VERSION) {
            @Override
            public MethodVisitor visitMethod(
                    int access, String name, String descriptor, @Nullable String generics, String @Nullable [] thrown) {
                Body body = new Body(owner, name, name + descriptor, access, new ArrayList<>());
                byOwner.put(path + "." + body.signature, body);
                if ((access & (Modifier.PRIVATE | Modifier.STATIC | Modifier.ABSTRACT)) == 0) {
                    bySignature.putIfAbsent(body.signature, body);
                }
                return new CallFinder(access, body.calls::add);
            }
        };
        try (InputStream file = owner.getResourceAsStream("/" + path + ".class")) {
            new ClassReader(file).accept(methods, ClassReader.SKIP_DEBUG | ClassReader.SKIP_FRAMES);
        }
    }
}
