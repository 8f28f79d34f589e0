package dev.sheaf.api.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sheaf.engine.Refusal;
import dev.sheaf.topology.Node.StartupFailure;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The {@code sheaf} command. */
@Command(
    name = "sheaf",
    description = "A scatter-gather query engine on Kafka Streams.",
    footer = "%nEvery flag is also an environment variable: --data-dir is SHEAF_DATA_DIR.",
    subcommands = {
      DemoCommand.class,
      ServeCommand.class,
      BrokerCommand.class,
      ProduceCommand.class,
      ImportCommand.class,
      ExportCommand.class,
      BackupCommand.class,
      RestoreCommand.class,
      StatusCommand.class,
      NewKeyCommand.class
    },
    scope = ScopeType.INHERIT,
    showDefaultValues = true,
    sortOptions = false,
    abbreviateSynopsis = true,
    usageHelpWidth = 100)
public final class Sheaf {
  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = ScopeType.INHERIT,
      description = "Show this help.")
  boolean help;

  @Option(names = "--version", versionHelp = true, description = "Show the version.")
  boolean version;

  private Sheaf() {}

  public static void main(String[] arguments) {
    // System.out would hide a failed write, and might not be UTF-8.
    var out = new PrintWriter(new FileOutputStream(FileDescriptor.out), true, UTF_8);
    System.exit(commandLine(System.getenv()).setOut(out).execute(arguments));
  }

  static CommandLine commandLine(Map<String, String> environment) {
    CommandLine root = new CommandLine(new Sheaf());
    root.getCommandSpec().version("sheaf " + Sheaf.class.getPackage().getImplementationVersion());
    return root.setExpandAtFiles(false)
        .setDefaultValueProvider(flag -> valueIn(environment, flag).orElse(null))
        .setParameterExceptionHandler(
            (mistake, arguments) -> misused(mistake, arguments, environment))
        .setExecutionExceptionHandler((failure, command, parsed) -> failed(failure, command));
  }

  /**
   * The value of the flag's environment variable, if set. A boolean flag needs {@code fallbackValue
   * = "true"}, or giving the flag would turn off what its variable has turned on.
   */
  private static Optional<String> valueIn(Map<String, String> environment, @Nullable ArgSpec flag) {
    return variableOf(flag).map(environment::get).filter(value -> !value.isEmpty());
  }

  static Optional<String> variableOf(@Nullable ArgSpec flag) {
    if (!(flag instanceof OptionSpec option) || option.usageHelp() || option.versionHelp()) {
      return Optional.empty();
    }
    String name = option.longestName().substring("--".length());
    return Optional.of("SHEAF_" + name.replace('-', '_').toUpperCase(Locale.ROOT));
  }

  private static int misused(
      ParameterException mistake, String[] arguments, Map<String, String> environment) {
    CommandLine command = mistake.getCommandLine();
    if (command.getParent() == null && command.getParseResult().originalArgs().isEmpty()) {
      command.usage(command.getErr());
      return ExitCode.USAGE;
    }
    String cure = "See '%s --help'.".formatted(command.getCommandSpec().qualifiedName());
    String cause = withoutValues(String.valueOf(mistake.getMessage()), arguments);
    if (mistake instanceof UnmatchedArgumentException unknown
        && !unknown.getUnmatched().isEmpty()) {
      String first = nameIn(unknown.getUnmatched().get(0));
      cause = "Unknown %s '%s'".formatted(first.startsWith("-") ? "flag" : "argument", first);
      if (!unknown.getSuggestions().isEmpty()) {
        cure = "Did you mean %s? %s".formatted(unknown.getSuggestions().get(0), cure);
      }
    } else if (valueIn(environment, mistake.getArgSpec()).isPresent()) {
      cure = "%s is set. %s".formatted(variableOf(mistake.getArgSpec()).orElseThrow(), cure);
    }
    say(command, cause + ". " + cure);
    return ExitCode.USAGE;
  }

  /**
   * Removes each {@code =value} of a flag from the message. The longest arguments go first, since
   * one may be a prefix of another.
   */
  private static String withoutValues(String message, String[] arguments) {
    List<String> flags =
        Stream.of(arguments)
            .filter(argument -> argument.startsWith("-"))
            .sorted(Comparator.comparingInt(String::length).reversed())
            .toList();
    for (String flag : flags) message = message.replace(flag, nameIn(flag));
    return message;
  }

  /** The flag without its {@code =value}, which may be a secret. */
  private static String nameIn(String flag) {
    return flag.replaceFirst("(?s)=.*", "");
  }

  private static int failed(Exception failure, CommandLine command) throws Exception {
    boolean foreseen =
        failure instanceof CommandFailure
            || failure instanceof StartupFailure
            || failure instanceof Refusal
            || failure instanceof IOException;
    if (!foreseen) throw failure;
    say(command, String.valueOf(failure.getMessage()));
    return ExitCode.SOFTWARE;
  }

  /**
   * Prints one line on standard error. Control characters are replaced, so quoted text cannot
   * control the terminal.
   */
  static void say(CommandLine command, String message) {
    command.getErr().println("sheaf: " + message.replaceAll("\\R|\\p{Cc}", " "));
  }

  static String counted(long count, String noun) {
    return count + " " + noun + (count == 1 ? "" : "s");
  }
}
