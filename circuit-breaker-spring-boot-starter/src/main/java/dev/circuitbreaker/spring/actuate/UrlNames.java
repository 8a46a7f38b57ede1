package dev.circuitbreaker.spring.actuate;

import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.EndpointId;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import org.springframework.boot.actuate.endpoint.OperationType;
import org.springframework.boot.actuate.endpoint.invoke.OperationInvoker;
import org.springframework.boot.actuate.endpoint.invoke.OperationInvokerAdvisor;
import org.springframework.boot.actuate.endpoint.invoke.OperationParameter;
import org.springframework.boot.actuate.endpoint.invoke.OperationParameters;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.context.request.RequestContextHolder;

/**
 * Sees to it that only the URL's path names a breaker. Actuator lets a field of the body or the query replace that part of the
 * path, which would get round a security rule for it.
 */
final class UrlNames implements OperationInvokerAdvisor {
    /** Where the filters of {@link OperatorAccess} leave the name: in a servlet's attribute, or in an argument that no caller can guess. */
    static final String NAME = UUID.randomUUID().toString();

    /** No other endpoint has a selector of these names. */
    private static final Set<String> SELECTORS = Set.of("breakerToShow", GivenFields.SELECTOR);

    private static final String MVC_VARIABLES = "org.springframework.web.servlet.HandlerMapping.uriTemplateVariables";

    @Override
    public OperationInvoker apply(
            EndpointId endpoint, OperationType type, OperationParameters parameters, OperationInvoker invoker) {
        String selector = parameters.stream()
                .map(OperationParameter::getName)
                .filter(SELECTORS::contains)
                .findFirst()
                .orElse(null);
        if (selector == null) {
            return invoker;
        }
        return context -> {
            Object inPath = inPath(selector, context.getArguments());
            if (inPath != null && !inPath.equals(context.getArguments().get(selector))) {
                String problem = "only the URL's path can name the breaker, so leave out '" + selector + "'";
                return new WebEndpointResponse<>(
                        OperationResponseBody.of(Map.of("error", problem)), WebEndpointResponse.STATUS_BAD_REQUEST);
            }
            return invoker.invoke(context);
        };
    }

    private static @Nullable Object inPath(String selector, Map<String, Object> arguments) {
        RequestAttributes servlet = RequestContextHolder.getRequestAttributes();
        if (servlet == null) {
            return arguments.get(NAME);
        }
        return servlet.getAttribute(MVC_VARIABLES, RequestAttributes.SCOPE_REQUEST) instanceof Map<?, ?> variables
                ? variables.get(selector)
                : servlet.getAttribute(NAME, RequestAttributes.SCOPE_REQUEST);
    }
}
