package dev.sheaf.api.service;

import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * Finds the other collections that a pipeline reads or writes. What is malformed is passed over,
 * since the parser refuses it.
 */
public final class NamedCollections {
  private NamedCollections() {}

  public static Set<String> in(BsonArray pipeline) {
    Set<String> names = new TreeSet<>();
    addOfStages(pipeline, names);
    return names;
  }

  /** The target of the pipeline's {@code $out} or {@code $merge}, if it has one. */
  public static Set<String> writtenBy(BsonArray pipeline) {
    Set<String> names = new TreeSet<>();
    if (!pipeline.isEmpty() && pipeline.get(pipeline.size() - 1) instanceof BsonDocument last) {
      add(last.get("$out", last.get("$merge")), names);
    }
    return names;
  }

  private static void addOfStages(@Nullable BsonValue pipeline, Set<String> names) {
    if (!(pipeline instanceof BsonArray stages)) return;
    for (BsonValue each : stages) {
      if (!(each instanceof BsonDocument stage)) continue;
      stage.forEach(
          (name, spec) -> {
            switch (name) {
              case "$lookup", "$graphLookup", "$unionWith", "$out", "$merge" -> add(spec, names);
              case "$facet" -> {
                if (spec.isDocument()) {
                  spec.asDocument().values().forEach(branch -> addOfStages(branch, names));
                }
              }
              default -> {}
            }
          });
    }
  }

  private static void add(@Nullable BsonValue spec, Set<String> names) {
    if (spec instanceof BsonString name) names.add(name.getValue());
    if (!(spec instanceof BsonDocument fields)) return;
    Stream.of("from", "coll", "into").forEach(field -> add(fields.get(field), names));
    addOfStages(fields.get("pipeline"), names);
  }
}
