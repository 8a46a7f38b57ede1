server:
  address: 127.0.0.1

spring:
  application:
    name: sample-shop
  data:
    redis:
      repositories:
        enabled: false
  mvc:
    problemdetails:
      enabled: true

circuit-breaker:
  defaults:
    open-timeout: 10s
  services:
    payment-gateway:
      failure-rate-threshold: 50
      window-calls: 6
      minimum-calls: 4
      slow-call-threshold: 1s # the client times out only after 3s
      success-threshold: 2
    stock:
      preset: aggressive
      open-timeout: 15s
    reviews:
      preset: adaptive

management:
  health:
    redis:
      enabled: false # The shop works without Redis, so losing it must not take an instance out of service.
  endpoints:
    web:
      exposure:
        include: circuitbreakers, prometheus, health
  endpoint:
    circuitbreakers:
      # Anyone who can POST here can switch payments off. That is fine on 127.0.0.1;
      # in production, put the endpoint behind Spring Security before you allow it.
      access: unrestricted
