package dev.sheaf.api.wire.command;

import dev.sheaf.engine.value.Members;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.bson.BsonDocument;

/** The options of {@code create} and {@code collMod} for kinds of collection that Sheaf lacks. */
final class CollectionOptions {
  /** {@code reader} refuses a value of the wrong type, as MongoDB would. */
  private record Lacking(String feature, BiConsumer<Members, String> reader, String... options) {}

  private static final List<Lacking> LACKING =
      List.of(
          new Lacking(
              "capped collections",
              CollectionOptions::readAmount,
              "size",
              "max",
              "cappedSize",
              "cappedMax"),
          new Lacking("views that are computed when read", Members::string, "viewOn"),
          new Lacking("views that are computed when read", Members::array, "pipeline"),
          new Lacking("time series collections", Members::document, "timeseries"),
          new Lacking(
              "expiry for a whole collection", CollectionOptions::readAmount, "expireAfterSeconds"),
          new Lacking("clustered indexes", Members::document, "clusteredIndex"),
          new Lacking("encrypted fields", Members::document, "encryptedFields"),
          new Lacking(
              "options of storage engines",
              Members::document,
              "storageEngine",
              "indexOptionDefaults"));

  private CollectionOptions() {}

  private static void readAmount(Members fields, String name) {
    CommandCall.amount(fields, name, 0);
  }

  /** The command's fields, of which it takes these. */
  static Members of(CommandCall call, String... supported) {
    List<Lacking> asked =
        LACKING.stream()
            .filter(each -> Stream.of(each.options()).anyMatch(call.body()::containsKey))
            .toList();
    Members fields =
        call.fields(
            Stream.concat(
                    Stream.of(supported), asked.stream().flatMap(each -> Stream.of(each.options())))
                .toArray(String[]::new));
    asked.forEach(
        each -> Stream.of(each.options()).forEach(name -> each.reader().accept(fields, name)));
    boolean isCapped = CommandCall.isOn(fields, "capped", false);
    for (Lacking each : asked) {
      for (String name : each.options()) {
        if (fields.value(name).filter(value -> !value.equals(new BsonDocument())).isPresent()) {
          throw CommandError.unsupported("%s, which '%s' asks for".formatted(each.feature(), name));
        }
      }
    }
    if (isCapped) throw CommandError.unsupported("capped collections");
    return fields;
  }
}
