package dev.circuitbreaker.sample;

import java.util.Locale;
import java.util.Map;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RestController;

@RestController
class GatewayController {
    private final FlakyGateway gateway;

    GatewayController(FlakyGateway gateway) {
        this.gateway = gateway;
    }

    @PutMapping("/gateway/{mood:up|down|flaky|slow}")
    Map<String, String> set(@PathVariable String mood) {
        gateway.set(FlakyGateway.Mood.valueOf(mood.toUpperCase(Locale.ROOT)));
        return Map.of("gateway", mood);
    }
}
