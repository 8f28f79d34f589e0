package dev.sheaf.api.wire.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sheaf.engine.value.Documents;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Pattern;
import org.bson.BsonArray;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * A database and a collection in it. The database {@code sheaf} has the collections with plain
 * names, and any other's are named {@code database:collection}.
 */
record Namespace(String database, String collection) {
  private static final String PLAIN = "sheaf";
  private static final Pattern DATABASE = Pattern.compile("[^/\\\\. \"$:\\x00]{1,63}");

  Namespace {
    if (!DATABASE.matcher(database).matches()
        || collection.isEmpty()
        || collection.startsWith(".")
        || collection.indexOf('\0') >= 0
        || (database.equals(PLAIN) && collection.contains(":"))) {
      throw new CommandError(
          MongoCode.INVALID_NAMESPACE,
          "'%s.%s' is not a valid namespace.".formatted(database, collection));
    }
  }

  static Namespace parse(@Nullable BsonValue full) {
    if (!(full instanceof BsonString text)) {
      throw new CommandError(
          MongoCode.TYPE_MISMATCH, "A namespace is a string, such as \"shop.orders\".");
    }
    String[] parts = text.getValue().split("\\.", 2);
    return new Namespace(parts[0], parts.length > 1 ? parts[1] : "");
  }

  /** Empty for a name that no namespace stands for. */
  static Optional<Namespace> ofName(String name) {
    String[] parts = name.split(":", 2);

    if (parts.length == 1) return Optional.of(new Namespace(PLAIN, name));
    boolean fits =
        !parts[0].equals(PLAIN)
            && DATABASE.matcher(parts[0]).matches()
            && !parts[1].isEmpty()
            && !parts[1].startsWith(".");
    return fits ? Optional.of(new Namespace(parts[0], parts[1])) : Optional.empty();
  }

  /** The collection's name in Sheaf. */
  String name() {
    return database.equals(PLAIN) ? collection : database + ":" + collection;
  }

  BsonString text() {
    return new BsonString(database + "." + collection);
  }

  BsonBinary uuid() {
    return new BsonBinary(UUID.nameUUIDFromBytes(name().getBytes(UTF_8)));
  }

  /**
   * Refuses the places in which MongoDB keeps its own data. A write there, such as a view's
   * definition from a dump, would seem to work and have no effect.
   */
  Namespace forWriting() {
    if (collection.startsWith("system.") && !collection.equals("system.js")) {
      throw new CommandError(
          MongoCode.INVALID_NAMESPACE, "A collection's name cannot start with 'system.'.");
    }
    if (Set.of("admin", "config", "local").contains(database)) {
      throw CommandError.unsupported("writing to the database " + database);
    }
    return this;
  }

  /**
   * The pipeline with Sheaf's names for the collections that its stages name. What is malformed
   * stays, for the parser to refuse.
   */
  static BsonArray resolveIn(BsonArray pipeline, String database) {
    return new BsonArray(
        pipeline.stream()
            .map(
                stage ->
                    stage instanceof BsonDocument fields
                        ? Documents.mapValues(
                            fields,
                            (name, spec) ->
                                switch (name) {
                                  case "$lookup", "$graphLookup", "$unionWith" ->
                                      resolve(spec, database, false);
                                  case "$out", "$merge" -> resolve(spec, database, true);
                                  case "$facet" ->
                                      spec instanceof BsonDocument branches
                                          ? Documents.mapValues(
                                              branches,
                                              (branch, stages) ->
                                                  stages instanceof BsonArray some
                                                      ? resolveIn(some, database)
                                                      : stages)
                                          : spec;
                                  default -> spec;
                                })
                        : stage)
            .toList());
  }

  private static BsonValue resolve(BsonValue spec, String database, boolean writes) {
    if (spec instanceof BsonString name) {
      Namespace named = new Namespace(database, name.getValue());
      return new BsonString((writes ? named.forWriting() : named).name());
    }
    if (!(spec instanceof BsonDocument given)) return spec;
    BsonDocument fields = Documents.shallowCopy(given);
    String home =
        fields.get("db") instanceof BsonString named && !named.getValue().isEmpty()
            ? named.getValue()
            : database;
    if (fields.isString("db")) fields.remove("db");
    return Documents.mapValues(
        fields,
        (field, value) ->
            switch (field) {
              case "from", "coll", "into" -> resolve(value, home, writes);
              case "pipeline" ->
                  value instanceof BsonArray stages ? resolveIn(stages, home) : value;
              default -> value;
            });
  }
}
