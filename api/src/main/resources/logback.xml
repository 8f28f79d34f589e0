<configuration>
  <appender name="stderr" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder>
      <pattern>%d{yyyy-MM-dd HH:mm:ss.SSS} %-5level %logger{0}: %msg%n</pattern>
    </encoder>
  </appender>

  <!-- Kafka warns of every retry. SHEAF_LOG=info or debug lets everything speak. -->
  <logger name="dev.sheaf" level="${SHEAF_LOG:-info}"/>
  <!-- At debug, Jetty would log every header, and with them the keys. -->
  <logger name="org.eclipse.jetty" level="error"/>
  <!-- The embedded broker reports each partition that is added to a topic as an error. -->
  <logger name="state.change.logger" level="${SHEAF_LOG:-off}"/>
  <root level="${SHEAF_LOG:-error}">
    <appender-ref ref="stderr"/>
  </root>
</configuration>
