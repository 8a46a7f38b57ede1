spring:
  data:
    redis:
      host: 127.0.0.1
      port: 6379

circuit-breaker:
  fleet:
    name: sample-shop
