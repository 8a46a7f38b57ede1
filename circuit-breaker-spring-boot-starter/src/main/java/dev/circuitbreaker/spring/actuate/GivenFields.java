package dev.circuitbreaker.spring.actuate;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.springframework.boot.actuate.endpoint.EndpointId;
import org.springframework.boot.actuate.endpoint.InvocationContext;
import org.springframework.boot.actuate.endpoint.OperationType;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.actuate.endpoint.invoke.OperationInvoker;
import org.springframework.boot.actuate.endpoint.invoke.OperationInvokerAdvisor;
import org.springframework.boot.actuate.endpoint.invoke.OperationParameters;

/** Tells the POST operation which fields it was given. Actuator drops those that it does not know, without a word. */
final class GivenFields implements OperationInvokerAdvisor {
    /** The name of that operation's selector, which is no other operation's. */
    static final String SELECTOR = "breakerToForce";

    @Override
    public OperationInvoker apply(
            EndpointId endpoint, OperationType type, OperationParameters parameters, OperationInvoker invoker) {
        if (parameters.stream().noneMatch(parameter -> parameter.getName().equals(SELECTOR))) {
            return invoker;
        }
        return context -> {
            Map<String, Object> arguments = new LinkedHashMap<>(context.getArguments());
            arguments.put(
                    "givenFields",
                    arguments.keySet().stream()
                            .filter(field ->
                                    !Set.of(SELECTOR, UrlNames.NAME, "_csrf").contains(field))
                            .toArray(String[]::new));
            return invoker.invoke(new InvocationContext(
                    Objects.requireNonNull(context.resolveArgument(SecurityContext.class)), arguments));
        };
    }
}
