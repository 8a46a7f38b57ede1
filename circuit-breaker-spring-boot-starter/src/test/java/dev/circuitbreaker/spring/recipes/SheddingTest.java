package dev.circuitbreaker.spring.recipes;

import static dev.circuitbreaker.spring.recipes.Recipes.meanwhile;
import static dev.circuitbreaker.spring.recipes.Recipes.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.spring.CircuitProtected;
import dev.circuitbreaker.spring.testing.App;
import java.io.IOException;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.annotation.Bean;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestClient;

class SheddingTest {
    @RestController
    static class Search {
        @Autowired
        RestClient index;

        @GetMapping("/search")
        @CircuitProtected("search")
        public String search(@RequestParam String words) {
            return index.get().uri("/find?q={words}", words).retrieve().body(String.class);
        }

        @GetMapping("/home")
        public String home() {
            return "welcome";
        }
    }

    static class Service {
        @Bean
        Provider provider() {
            return new Provider("found");
        }

        @Bean
        RestClient index(Provider provider) {
            return provider.client();
        }
    }

    @Test
    void theExcessIsRefusedAndOtherRoutesAnswer() throws IOException {
        try (App app = Recipes.start("Shed inbound load", WebApplicationType.SERVLET, Service.class, Search.class)) {
            Provider index = app.bean(Provider.class);
            index.hang();
            var admitted = Stream.generate(() -> meanwhile(() -> app.get("/search?words=tea")))
                    .limit(20)
                    .toList();
            until(() -> index.requests.get() == 20);

            assertThat(app.get("/search?words=tea").statusCode()).isEqualTo(503);
            assertThat(index.requests).hasValue(20);
            assertThat(app.get("/home").body()).isEqualTo("welcome");

            index.answer(200, "found");
            assertThat(admitted)
                    .allSatisfy(response -> assertThat(response.join().body()).isEqualTo("found"));
            assertThat(app.get("/search?words=tea").body()).isEqualTo("found");
        }
    }
}
