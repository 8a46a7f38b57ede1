package dev.circuitbreaker.spring.recipes;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.circuitbreaker.core.ManualTicker;
import dev.circuitbreaker.spring.testing.App;
import dev.circuitbreaker.spring.testing.Timeouts;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.springframework.beans.factory.config.YamlPropertiesFactoryBean;
import org.springframework.boot.WebApplicationType;
import org.springframework.core.io.ByteArrayResource;

/** Starts an application on the settings that docs/recipes.md prints, with a ticker that drives its timeouts. */
final class Recipes {
    private Recipes() {}

    /** Returns the first block of a language under a heading. */
    static String block(String heading, String language) throws IOException {
        var block = Pattern.compile("(?s)## " + heading + "\n(?:(?!\n## ).)*?```" + language + "\n(.*?)```")
                .matcher(Files.readString(Path.of("../docs/recipes.md")));
        assertThat(block.find()).as("%s under %s", language, heading).isTrue();
        return block.group(1);
    }

    /** Any warning stops it. */
    static App start(String heading, WebApplicationType type, Class<?>... beans) throws IOException {
        var yaml = new YamlPropertiesFactoryBean();
        yaml.setResources(new ByteArrayResource(block(heading, "yaml").getBytes(UTF_8)));
        List<String> settings = new ArrayList<>(List.of("circuit-breaker.strict=all"));
        yaml.getObject().forEach((key, value) -> settings.add(key + "=" + value));
        List<Class<?>> sources = new ArrayList<>(List.of(beans));
        sources.add(Timeouts.class);
        return new App(type, sources, settings.toArray(String[]::new));
    }

    static void pass(App app, Duration time) {
        app.bean(ManualTicker.class).advance(time);
    }

    static <T> CompletableFuture<T> meanwhile(Supplier<T> call) {
        return CompletableFuture.supplyAsync(call, task -> new Thread(task).start())
                .orTimeout(30, TimeUnit.SECONDS);
    }

    static void until(Callable<Boolean> condition) {
        await().pollInterval(Duration.ofMillis(5))
                .atMost(Duration.ofSeconds(30))
                .until(condition);
    }
}
