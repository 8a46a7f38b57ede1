# Settings from the manual of 1.1.0, added to that release's sample. A later warning must not stop this start.
spring:
  # A server, because an embedded database is spared the warnings about drivers.
  datasource.url: jdbc:h2:tcp://127.0.0.1:${h2.port}/mem:shop
  sql.init.mode: always

circuit-breaker:
  strict: true
  http-clients.enabled: true
  services:
    http:
      preset: adaptive
      call-timeout: 5s
      max-concurrent-calls: 50
    payments:
      hosts: [pay.example.com, "backup.example.com:8443"]
      call-timeout: 10s
    db:
      data-sources: dataSource
      preset: adaptive
      call-timeout: 2s
      max-concurrent-calls: 25
