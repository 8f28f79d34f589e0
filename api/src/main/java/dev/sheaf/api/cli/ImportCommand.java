package dev.sheaf.api.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sheaf.api.client.ClusterClient;
import dev.sheaf.api.file.BatchLoader;
import dev.sheaf.api.file.DocumentFile;
import dev.sheaf.api.file.ImportId;
import dev.sheaf.api.file.JsonFile;
import dev.sheaf.api.file.TextFile;
import dev.sheaf.api.file.csv.CsvFile;
import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import java.util.zip.GZIPInputStream;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
    name = "import",
    description = {
      "Insert the documents of a JSON or CSV file.",
      "The whole file is checked first, so one with a bad line stores nothing."
    })
final class ImportCommand implements Callable<Integer> {
  private static final String GZIP = ".gz";

  @Parameters(index = "0", paramLabel = "COLLECTION", description = "Created if it is missing.")
  @SuppressWarnings("NullAway.Init") // Picocli sets it, as it does the next and the spec.
  String collection;

  @Parameters(index = "1", paramLabel = "FILE", description = "A file, or - for standard input.")
  @SuppressWarnings("NullAway.Init")
  Path file;

  @Spec
  @SuppressWarnings("NullAway.Init")
  CommandSpec spec;

  @Mixin ClientFlags client = new ClientFlags();

  @Option(
      names = "--format",
      paramLabel = "FORMAT",
      converter = FileFormat.Converter.class,
      description = "json or csv, if the file's extension does not say.")
  @Nullable FileFormat format;

  @Option(names = "--encoding", paramLabel = "NAME", description = "The file's character set.")
  String encoding = UTF_8.name();

  @Option(
      names = "--upsert",
      fallbackValue = "true",
      description = "Replace the documents whose _id is stored already.")
  boolean upserts;

  @Option(
      names = "--skip-bad-lines",
      fallbackValue = "true",
      description = "Import the good lines, and list the others.")
  boolean skipsBadLines;

  @Option(
      names = "--allow-empty",
      fallbackValue = "true",
      description = "Take an empty file as no documents, not as a failed export.")
  boolean allowsEmpty;

  @Option(
      names = "--resume",
      paramLabel = "ID",
      description = "Finish an import that was stopped, by the id that it printed.")
  @Nullable String resumed;

  @Mixin CsvFlags csv = new CsvFlags();
  @Mixin ProgressFlag progress = new ProgressFlag();

  @Override
  public Integer call() {
    Instant now = Instant.now();
    ImportId id = resumed == null ? ImportId.startedAt(now) : ImportId.resumedAt(now, resumed);
    Charset charset = charset();
    FileFormat kind = format();
    ClusterClient cluster = client.connect();
    boolean exists = exists(cluster); // Before a long reading, in case the URL is wrong.
    try (RereadableFile bytes = RereadableFile.of(file)) {
      TextFile text = new TextFile(task -> open(bytes.path(), task), charset);
      if (!allowsEmpty && text.isBlank()) throw empty();
      DocumentFile documents = kind == FileFormat.JSON ? new JsonFile(text) : table(text);
      check(documents);
      if (!exists) create(cluster);
      load(documents, cluster, id);
    } catch (IOException unreadable) {
      throw CommandFailure.reading(file, unreadable);
    }
    return ExitCode.OK;
  }

  private CommandFailure empty() {
    return new CommandFailure(
        ("%s is empty, so nothing was imported. Check what wrote it, or give --allow-empty if it"
                + " should have no documents.")
            .formatted(file.equals(RereadableFile.STANDARD_INPUT) ? "Standard input" : file));
  }

  private Charset charset() {
    try {
      return Charset.forName(encoding);
    } catch (IllegalArgumentException unknown) {
      throw new CommandFailure(
          "--encoding takes a name such as windows-1252, UTF-16 or EUC-KR, and '%s' is unknown."
              .formatted(encoding));
    }
  }

  private FileFormat format() {
    FileFormat kind = format != null ? format : FileFormat.named(extension()).orElse(null);
    if (kind == null && file.equals(RereadableFile.STANDARD_INPUT)) kind = FileFormat.JSON;
    if (kind == null) {
      throw new CommandFailure(
          ("The name of %s does not say what it holds. Give --format json or --format csv, and save"
                  + " a workbook as CSV first.")
              .formatted(file));
    }
    if (kind == FileFormat.JSON && csv.areGiven()) {
      throw new CommandFailure(
          "%s is read as JSON, but a flag for CSV is given. Drop it, or give --format csv."
              .formatted(file));
    }
    return kind;
  }

  private String name() {
    return file.toString().toLowerCase(Locale.ROOT);
  }

  private String extension() {
    String unpacked =
        name().endsWith(GZIP) ? name().substring(0, name().length() - GZIP.length()) : name();
    return unpacked.substring(unpacked.lastIndexOf('.') + 1);
  }

  private InputStream open(Path path, @Nullable String task) throws IOException {
    InputStream in = Files.newInputStream(path);
    if (task != null) in = progress.reading(task, in, Files.size(path), err());
    return name().endsWith(GZIP) ? new GZIPInputStream(new BufferedInputStream(in)) : in;
  }

  private DocumentFile table(TextFile text) throws IOException {
    CsvFile table = new CsvFile(text, csv.options(extension().equals("tsv") ? '\t' : null));
    table.notes().forEach(note -> Sheaf.say(spec.commandLine(), note));
    return table;
  }

  /** Even if lines may be skipped, since a wrong encoding or a cut archive spoils all the rest. */
  private void check(DocumentFile documents) throws IOException {
    BadLines bad = new BadLines();
    documents.read("Checking", (place, json) -> {}, bad);
    if (skipsBadLines) return;
    bad.report(spec.commandLine());
    if (bad.count() == 0) return;
    throw new CommandFailure(
        "Nothing was imported, since %s cannot be read. Correct the file, or give --skip-bad-lines."
            .formatted(Sheaf.counted(bad.count(), "line")));
  }

  private boolean exists(ClusterClient cluster) {
    try {
      cluster.get(ClusterClient.pathOf(collection));
      return true;
    } catch (Refusal refusal) {
      if (refusal.code() == ErrorCode.COLLECTION_NOT_FOUND) return false;
      throw refusal;
    }
  }

  private void create(ClusterClient cluster) {
    try {
      cluster.put(
          ClusterClient.pathOf(collection), BsonDocument.parse("{shardKey: {_id: 'hashed'}}"));
    } catch (Refusal refusal) {
      if (!exists(cluster)) throw refusal; // Or else someone has made it meanwhile.
    }
  }

  private void load(DocumentFile documents, ClusterClient cluster, ImportId id) throws IOException {
    BadLines bad = new BadLines();
    BatchLoader loader = new BatchLoader(cluster, collection, id, upserts, bad);
    String cure =
        "To store the rest and nothing twice, run the same command with --resume %s"
            .formatted(id.text());
    Thread onStop = new Thread(() -> Sheaf.say(spec.commandLine(), "Stopped. " + cure));
    Runtime.getRuntime().addShutdownHook(onStop);
    try {
      documents.read("Importing", loader::add, bad);
      loader.finish();
    } catch (Refusal refusal) {
      if (refusal.code() == ErrorCode.IDEMPOTENCY_KEY_REUSED) {
        throw new CommandFailure(
            "--resume needs the file, the flags and the collection of the import that stopped.");
      }
      boolean mayHaveStored = loader.stored() > 0 || refusal.kind() == Refusal.Kind.UNAVAILABLE;
      throw mayHaveStored ? new CommandFailure(refusal.detail() + " " + cure) : refusal;
    } finally {
      Runtime.getRuntime().removeShutdownHook(onStop);
      bad.report(spec.commandLine());
    }
    String result =
        "Imported %s into %s".formatted(Sheaf.counted(loader.stored(), "document"), collection);
    if (bad.count() > 0 && !skipsBadLines) {
      throw new CommandFailure(
          "%s, but %s could not be stored.".formatted(result, Sheaf.counted(bad.count(), "other")));
    }
    String skipped = bad.count() == 0 ? "" : ", and skipped " + Sheaf.counted(bad.count(), "line");
    spec.commandLine().getOut().println(result + skipped);
  }

  private PrintWriter err() {
    return spec.commandLine().getErr();
  }

  /**
   * Counts the lines that cannot be imported, and keeps the first 100 to print once the progress
   * bar is gone.
   */
  static final class BadLines implements Consumer<String> {
    private static final int MAX_LISTED = 100;

    private final List<String> listed = new ArrayList<>();
    private long count;

    @Override
    public synchronized void accept(String placeAndCause) {
      if (count++ < MAX_LISTED) listed.add(placeAndCause);
    }

    synchronized long count() {
      return count;
    }

    synchronized void report(CommandLine command) {
      listed.forEach(line -> Sheaf.say(command, line));
      if (count > MAX_LISTED) Sheaf.say(command, "And %d more.".formatted(count - MAX_LISTED));
    }
  }
}
