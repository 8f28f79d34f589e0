package dev.sheaf.api.cli;

import dev.sheaf.topology.broker.EmbeddedBroker;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "broker",
    description = "Run only the embedded Kafka broker, for several instances on one machine.")
final class Broker implements Callable<Integer> {
  static final int DEFAULT_PORT = 9092;
  static final Path DEFAULT_DATA_DIR = Path.of("sheaf-data");

  /** Where under a data directory the log is, so that {@code serve} and this can share one. */
  static final String FOLDER = "kafka";

  @Option(
      names = "--port",
      paramLabel = "PORT",
      converter = Flags.Port.class,
      description = "The port for Kafka clients.")
  int port = DEFAULT_PORT;

  @Option(names = "--data-dir", paramLabel = "DIR", description = "Where the broker keeps its log.")
  Path dataDir = DEFAULT_DATA_DIR;

  @Mixin BindFlags bind = new BindFlags();

  @Override
  public Integer call() throws IOException, InterruptedException {
    String address = bind.address();
    try (Lifetime lifetime = new Lifetime()) {
      EmbeddedBroker broker =
          lifetime.start(() -> EmbeddedBroker.start(address, port, dataDir.resolve(FOLDER)));
      System.out.println("Kafka is listening on " + broker.bootstrap());
      lifetime.runUntilStopped();
    }
    return ExitCode.OK;
  }
}
