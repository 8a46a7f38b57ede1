<!-- Keeps the log out of the table. -->
<configuration>
  <root level="OFF"/>
</configuration>
