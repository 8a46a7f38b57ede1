package dev.circuitbreaker.spring.http;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.expression.Expression;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.expression.spel.support.StandardEvaluationContext;

/** Reads the responses that HTTP clients return, or put in their exceptions. It goes by names, so it needs none of them. */
final class Responses {
    /** A type, and how to get its status and its {@code Retry-After}, in SpEL. */
    private record Kind(String type, String status, String retryAfter) {}

    private static final String APACHE = "getFirstHeader('Retry-After')?.getValue()";

    private static final List<Kind> KINDS = List.of(
            new Kind("java.net.http.HttpResponse", "statusCode()", "headers().firstValue('Retry-After').orElse(null)"),
            new Kind(
                    "org.springframework.http.client.ClientHttpResponse",
                    "getStatusCode().value()",
                    "getHeaders().getFirst('Retry-After')"),
            new Kind(
                    "org.springframework.web.reactive.function.client.ClientResponse",
                    "statusCode().value()",
                    "headers().asHttpHeaders().getFirst('Retry-After')"),
            new Kind(
                    "reactor.netty.http.client.HttpClientResponse",
                    "status().code()",
                    "responseHeaders().get('Retry-After')"),
            new Kind(
                    "org.springframework.web.servlet.function.ServerResponse",
                    "statusCode().value()",
                    "headers().getFirst('Retry-After')"),
            new Kind("okhttp3.Response", "code()", "header('Retry-After')"),
            new Kind("retrofit2.Response", "code()", "headers().get('Retry-After')"),
            new Kind("retrofit2.HttpException", "code()", "response()?.headers()?.get('Retry-After')"),
            new Kind("org.apache.hc.core5.http.HttpResponse", "getCode()", APACHE),
            new Kind("org.apache.hc.client5.http.HttpResponseException", "getStatusCode()", "null"),
            new Kind("org.apache.http.HttpResponse", "getStatusLine().getStatusCode()", APACHE),
            new Kind("org.apache.http.client.HttpResponseException", "getStatusCode()", "null"),
            new Kind("org.eclipse.jetty.client.Response", "getStatus()", "getHeaders().get('Retry-After')"),
            new Kind("jakarta.ws.rs.core.Response", "getStatus()", "getHeaderString('Retry-After')"),
            new Kind(
                    "jakarta.ws.rs.WebApplicationException",
                    "getResponse().getStatus()",
                    "getResponse().getHeaderString('Retry-After')"));

    /** The other types that reading a status passes through. */
    private static final List<String> STATUS_TYPES = List.of(
            "org.springframework.http.HttpStatusCode",
            "io.netty.handler.codec.http.HttpResponseStatus",
            "org.apache.http.StatusLine");

    private static final ClassValue<Optional<Reader>> READERS = new ClassValue<>() {
        @Override
        protected Optional<Reader> computeValue(Class<?> type) {
            List<String> names = withParents(type).map(Class::getName).toList();
            return KINDS.stream()
                    .filter(kind -> names.contains(kind.type))
                    .findFirst()
                    .map(Reader::new);
        }
    };

    private Responses() {}

    /** Returns null if it is no response. */
    static @Nullable Answer read(Object candidate) {
        Reader reader = READERS.get(candidate.getClass()).orElse(null);
        return reader != null && reader.read(reader.status, candidate) instanceof Integer status
                ? new Answer(status, () -> (String) reader.read(reader.retryAfter, candidate))
                : null;
    }

    private static Stream<Class<?>> withParents(Class<?> type) {
        Stream<Class<?>> parents =
                Stream.concat(Stream.ofNullable(type.getSuperclass()), Stream.of(type.getInterfaces()));
        return Stream.concat(Stream.of(type), parents.flatMap(Responses::withParents));
    }

    private static final class Reader {
        final Expression status;
        final Expression retryAfter;
        private final StandardEvaluationContext context = new StandardEvaluationContext();

        Reader(Kind kind) {
            status = new SpelExpressionParser().parseExpression(kind.status);
            retryAfter = new SpelExpressionParser().parseExpression(kind.retryAfter);
        }

        /** Returns null if it cannot be read, as when a response has been closed. */
        @Nullable
        Object read(Expression part, Object response) {
            try {
                return part.getValue(context, response);
            } catch (RuntimeException unreadable) {
                return null;
            }
        }
    }

    static final class Hints implements RuntimeHintsRegistrar {
        @Override
        public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
            Stream.concat(KINDS.stream().map(Kind::type), STATUS_TYPES.stream())
                    .forEach(type -> hints.reflection()
                            .registerTypeIfPresent(loader, type, MemberCategory.INVOKE_PUBLIC_METHODS));
        }
    }
}
