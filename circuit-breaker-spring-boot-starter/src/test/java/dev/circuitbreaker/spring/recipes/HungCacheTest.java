package dev.circuitbreaker.spring.recipes;

import static dev.circuitbreaker.spring.recipes.Recipes.meanwhile;
import static dev.circuitbreaker.spring.recipes.Recipes.pass;
import static dev.circuitbreaker.spring.recipes.Recipes.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.spring.CircuitProtected;
import dev.circuitbreaker.spring.testing.App;
import dev.circuitbreaker.testsupport.Programs;
import dev.circuitbreaker.testsupport.Redis;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.annotation.Bean;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;

class HungCacheTest {
    static class Pages {
        @Autowired
        StringRedisTemplate redis;

        @CircuitProtected(name = "cache", fallbackMethod = "miss")
        public Optional<String> get(String key) {
            return Optional.ofNullable(redis.opsForValue().get(key));
        }

        @CircuitProtected(name = "cache", fallbackMethod = "skip")
        public void put(String key, String value) {
            redis.opsForValue().set(key, value, Duration.ofMinutes(10));
        }

        Optional<String> miss(Exception e) {
            return Optional.empty();
        }

        void skip(Exception e) {}
    }

    static class Server {
        @Bean
        Redis server() {
            return new Redis().start();
        }

        @Bean
        LettuceConnectionFactory connections(Redis server) {
            return new LettuceConnectionFactory("127.0.0.1", server.port);
        }

        @Bean
        StringRedisTemplate redis(LettuceConnectionFactory connections) {
            return new StringRedisTemplate(connections);
        }
    }

    @Test
    void aFrozenRedisIsAMissAndLaterAnswersAreNotMixedUp() throws IOException {
        Programs.require("redis-server"); // Inside a bean, this could not skip the test.
        try (App app = Recipes.start(
                "Carry on when a Redis cache hangs", WebApplicationType.NONE, Server.class, Pages.class)) {
            Pages pages = app.bean(Pages.class);
            pages.put("home", "welcome");
            pages.put("help", "ask us");
            assertThat(pages.get("home")).hasValue("welcome");

            app.bean(Redis.class).signal("STOP");
            for (int i = 0; i < 5; i++) {
                var read = meanwhile(() -> pages.get("home"));
                // The alarm may not be set yet, so time goes on passing until the call ends.
                until(() -> {
                    pass(app, Duration.ofMillis(10));
                    return read.isDone();
                });
                assertThat(read.join()).isEmpty();
            }
            assertThat(app.breaker("cache").getState()).isEqualTo(CircuitState.OPEN);
            assertThat(pages.get("home")).isEmpty();
            pages.put("help", "never stored");

            app.bean(Redis.class).signal("CONT");
            pass(app, Duration.ofSeconds(5));
            assertThat(pages.get("help")).hasValue("ask us");
            assertThat(pages.get("home")).hasValue("welcome");
        }
    }
}
