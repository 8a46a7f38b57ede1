package dev.circuitbreaker.spring.aop.read;

import java.lang.reflect.Method;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.expression.Expression;
import org.springframework.expression.ParseException;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.Assign;
import org.springframework.expression.spel.ast.BeanReference;
import org.springframework.expression.spel.ast.CompoundExpression;
import org.springframework.expression.spel.ast.ConstructorReference;
import org.springframework.expression.spel.ast.FunctionReference;
import org.springframework.expression.spel.ast.MethodReference;
import org.springframework.expression.spel.ast.OpDec;
import org.springframework.expression.spel.ast.OpInc;
import org.springframework.expression.spel.ast.PropertyOrFieldReference;
import org.springframework.expression.spel.ast.TypeReference;
import org.springframework.expression.spel.ast.VariableReference;
import org.springframework.expression.spel.standard.SpelExpression;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.expression.spel.support.DataBindingMethodResolver;
import org.springframework.expression.spel.support.DataBindingPropertyAccessor;
import org.springframework.expression.spel.support.SimpleEvaluationContext;

/** Internal. The annotation's {@code key}: SpEL over the method's parameters, parsed and checked once. */
public final class KeyExpression {
    private static final List<Class<?>> NOT_READ_ONLY = List.of(
            Assign.class,
            OpInc.class,
            OpDec.class,
            BeanReference.class,
            TypeReference.class,
            ConstructorReference.class,
            FunctionReference.class);
    /** Shared, since they cache what they learn by reflection. */
    private static final DataBindingPropertyAccessor PROPERTIES = DataBindingPropertyAccessor.forReadOnlyAccess();

    private static final DataBindingMethodResolver METHODS = DataBindingMethodResolver.forInstanceMethodInvocation();

    private final Method method;
    private final Expression expression;
    private final Map<String, Integer> parameters = new LinkedHashMap<>();
    /** The parameter that is the whole expression, as in {@code #tenant}: reading it needs no SpEL. */
    private final @Nullable Integer onlyParameter;

    private volatile boolean warned;

    /** The annotated method may be an interface's, with parameter names of its own. */
    public KeyExpression(String text, Method method, Method annotated) {
        this.method = method;
        Map<String, Integer> known = new LinkedHashMap<>();
        for (Method source : List.of(annotated, method)) {
            String[] names = new DefaultParameterNameDiscoverer().getParameterNames(source);
            for (int i = 0; i < source.getParameterCount(); i++) {
                if (names != null && i < names.length) {
                    known.putIfAbsent(names[i], i);
                }
                known.putIfAbsent("p" + i, i);
                known.putIfAbsent("a" + i, i);
            }
        }
        try {
            SpelExpression parsed = new SpelExpressionParser().parseRaw(text);
            expression = parsed;
            check(parsed.getAST(), true, known);
            onlyParameter = parsed.getAST() instanceof VariableReference only ? parameters.get(nameOf(only)) : null;
        } catch (ParseException | IllegalArgumentException | IllegalStateException bad) {
            throw Methods.mistake(
                    method,
                    "the key '" + text + "' is not valid: " + bad.getMessage(),
                    "Write a read-only SpEL expression over the parameters "
                            + known.keySet().stream().map(name -> "#" + name).toList()
                            + ". Their own names are there only in code compiled with -parameters");
        }
    }

    /** A node at the root has nothing before it to be a property or method of. */
    private void check(SpelNode node, boolean atRoot, Map<String, Integer> known) {
        if (node instanceof VariableReference variable
                && (atRoot || !nameOf(variable).equals("this"))) {
            Integer index = known.get(nameOf(variable));
            if (index == null) {
                throw new IllegalArgumentException("the method has no parameter " + node.toStringAST());
            }
            parameters.put(nameOf(variable), index);
        } else if (NOT_READ_ONLY.contains(node.getClass())
                || (atRoot && (node instanceof PropertyOrFieldReference || node instanceof MethodReference))) {
            throw new IllegalArgumentException(node.toStringAST() + " does not read a #parameter");
        }
        for (int i = 0; i < node.getChildCount(); i++) {
            check(node.getChild(i), atRoot && !(node instanceof CompoundExpression && i > 0), known);
        }
    }

    String text() {
        return expression.getExpressionString();
    }

    private static String nameOf(VariableReference variable) {
        return variable.toStringAST().substring(1);
    }

    /** Returns null, for the name's own breaker, where there is no key: failing to find one must not fail the call. */
    @Nullable
    public String evaluate(Object[] arguments) {
        try {
            return Objects.toString(onlyParameter != null ? arguments[onlyParameter] : interpret(arguments), null);
        } catch (RuntimeException broken) {
            if (!warned) {
                warned = true;
                String problem = "The key of " + Methods.describe(method) + " could not be evaluated.";
                LogFactory.getLog(KeyExpression.class)
                        .warn(problem + " Such calls use the name's own breaker.", broken);
            }
            return null;
        }
    }

    private @Nullable Object interpret(Object[] arguments) {
        SimpleEvaluationContext context = SimpleEvaluationContext.forPropertyAccessors(PROPERTIES)
                .withMethodResolvers(METHODS)
                .withAssignmentDisabled()
                .build();
        parameters.forEach((name, index) -> context.setVariable(name, arguments[index]));
        return expression.getValue(context);
    }
}
