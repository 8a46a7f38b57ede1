<!-- Otherwise Resilience4j logs each call, at DEBUG. -->
<configuration>
  <root level="OFF"/>
</configuration>
