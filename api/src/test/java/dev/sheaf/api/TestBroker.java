package dev.sheaf.api;

import dev.sheaf.topology.broker.EmbeddedBroker;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.apache.kafka.common.utils.Utils;

/** The embedded broker, and a folder that goes with it. */
public final class TestBroker implements AutoCloseable {
  private final Path folder;
  private final EmbeddedBroker broker;

  public TestBroker() {
    try {
      folder = Files.createTempDirectory("sheaf-test-");
      broker = EmbeddedBroker.start("127.0.0.1", 0, folder.resolve("kafka"));
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  public String bootstrap() {
    return broker.bootstrap();
  }

  /** Holds the broker's log and every instance's data directory. */
  public Path folder() {
    return folder;
  }

  public Map<String, String> clients() {
    return Map.of("bootstrap.servers", bootstrap());
  }

  Path newFolder() throws IOException {
    return Files.createTempDirectory(folder, "instance");
  }

  @Override
  public void close() throws IOException {
    broker.close();
    Utils.delete(folder.toFile());
  }
}
