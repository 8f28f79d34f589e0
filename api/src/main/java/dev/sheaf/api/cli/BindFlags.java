package dev.sheaf.api.cli;

import java.net.InetAddress;
import java.net.UnknownHostException;
import picocli.CommandLine.Option;

/** The address to listen on. */
final class BindFlags {
  static final String LOOPBACK = "127.0.0.1";

  @Option(names = "--bind", paramLabel = "ADDRESS", description = "The address to listen on.")
  String bind = LOOPBACK;

  // With a fallback, the flag means true even where its variable has made that the default.
  @Option(
      names = "--insecure",
      arity = "0..1",
      fallbackValue = "true",
      paramLabel = "true",
      description = "Allow an address beyond loopback, where anyone may read and change the data.")
  boolean insecure;

  String address() {
    try {
      if (insecure || InetAddress.getByName(bind).isLoopbackAddress()) return bind;
    } catch (UnknownHostException unknown) {
      throw new Failure("--bind '%s' is not an address or a known host.".formatted(bind));
    }
    throw new Failure(
        "--bind %s lets anyone on the network read and change the data. Add --insecure to allow it."
            .formatted(bind));
  }
}
