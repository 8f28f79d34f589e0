package dev.sheaf.api.cli;

import dev.sheaf.api.access.ApiKey;
import dev.sheaf.api.access.CollectionScope;
import dev.sheaf.api.access.KeyFile;
import dev.sheaf.api.access.Role;
import dev.sheaf.engine.Refusal;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
    name = "key",
    description = "Make a key for a client, print it, and add its digest to the keys file.")
@SuppressWarnings("NullAway.Init")
final class NewKeyCommand implements Callable<Integer> {
  @Spec CommandSpec spec;

  @Parameters(paramLabel = "NAME", description = "Whose key it is.")
  String name;

  @Option(names = "--role", paramLabel = "ROLE", description = "read, write or admin.")
  @Nullable String roleName;

  @Option(
      names = "--collections",
      paramLabel = "NAME",
      split = ",",
      description = "The only collections that it reaches, such as 'sales,logs-*'.")
  @Nullable List<String> collections;

  @Option(
      names = "--revoke",
      fallbackValue = "true",
      description = "Remove the key of that name instead.")
  boolean revoke;

  @Option(
      names = "--keys",
      paramLabel = "FILE",
      required = true,
      description = "The keys file. It is created if it is missing.")
  Path file;

  @Override
  public Integer call() {
    try {
      spec.commandLine().getErr().println(revoke ? remove() : add());
      return ExitCode.OK;
    } catch (NoSuchFileException missing) {
      throw noEffect("Cannot write %s: there is no such file or folder.".formatted(file));
    } catch (AccessDeniedException denied) {
      throw noEffect("Cannot write %s: permission denied.".formatted(file));
    } catch (IOException failure) {
      throw noEffect("Cannot write %s: %s.".formatted(file, failure.getMessage()));
    } catch (Refusal refusal) {
      throw noEffect(refusal.detail());
    }
  }

  private CommandFailure noEffect(String cause) {
    String outcome = revoke ? "The key '%s' was not revoked. " : "The key '%s' was not added. ";
    return new CommandFailure(outcome.formatted(name.replaceAll("\\p{Cc}", "?")) + cause);
  }

  /** Only the key goes to standard output, so that a script can take it. */
  private String add() throws IOException {
    if (roleName == null) throw new CommandFailure("A new key needs --role read, write or admin.");
    Role role = ApiKey.roleNamed(roleName);
    spec.commandLine()
        .getOut()
        .println(
            KeyFile.addTo(
                file,
                name,
                role,
                collections == null
                    ? CollectionScope.ALL
                    : new CollectionScope(collections.stream().map(String::strip).toList())));
    return "Added the %s key '%s' to %s. Keep the key now: the file has only its digest."
        .formatted(role, name, file);
  }

  private String remove() throws IOException {
    KeyFile.removeFrom(file, name);
    return ("Removed the key '%s' from %s. Within a second, each instance that reads this file refuses"
            + " the key and ends its streams.")
        .formatted(name, file);
  }
}
