package dev.sheaf.api.service;

import static dev.sheaf.api.access.Role.READ;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.limit.Deadline;
import dev.sheaf.engine.query.DocumentStream;
import dev.sheaf.engine.query.QueryEngine;
import dev.sheaf.engine.query.ReadOptions;
import dev.sheaf.engine.query.ReadRequest;
import dev.sheaf.engine.query.ReadRequest.AggregateRequest;
import dev.sheaf.engine.query.ReadRequest.CountRequest;
import dev.sheaf.engine.query.SkipLimit;
import dev.sheaf.engine.value.FieldPath;
import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt32;

/** Tells what fields a collection has, from a sample that costs little at any size. */
public final class FieldService {
  private static final int SAMPLE_DOCUMENTS = 1_000;
  private static final long SAMPLE_BYTES = 8 << 20;

  /** A random sample reads every document, so a larger collection gives its first ones instead. */
  private static final long MAX_SHUFFLED_BYTES = 32 << 20;

  /** An answer is ready and waits for this sample, which is only for advice. */
  private static final long KEY_SAMPLE_MILLIS = 5_000;

  private final QueryEngine queries;
  private final Overload overload;

  FieldService(QueryEngine queries, Overload overload) {
    this.queries = queries;
    this.overload = overload;
  }

  public FieldSurvey.SurveyedFields survey(Caller caller, String collection) {
    caller.require(READ, collection);
    return overload.read(() -> sample(caller, collection).result());
  }

  /** Whether the first documents leave it open that the field could be a shard key. */
  boolean canBeKey(Caller caller, String collection, FieldPath path) {
    BsonDocument first = new BsonDocument("$limit", new BsonInt32(SAMPLE_DOCUMENTS));
    BsonDocument field =
        new BsonDocument("$project", new BsonDocument(path.toString(), new BsonInt32(1)));
    try {
      FieldSurvey survey =
          overload.read(() -> read(caller, collection, KEY_SAMPLE_MILLIS, first, field));
      return survey.documents() == 0 || survey.hasKeyAt(path);
    } catch (Refusal noSample) {
      return true;
    }
  }

  /** The first documents may all share one range of the shard key, so random ones are better. */
  private FieldSurvey sample(Caller caller, String collection) {
    BsonInt32 size = new BsonInt32(SAMPLE_DOCUMENTS);
    FieldSurvey first =
        read(caller, collection, Deadline.DEFAULT_MILLIS, new BsonDocument("$limit", size));
    if (first.documents() < SAMPLE_DOCUMENTS) return first;
    CountRequest all =
        new CountRequest(
            new BsonDocument(), SkipLimit.ALL, ReadOptions.within(Deadline.DEFAULT_MILLIS));
    long documents = queries.count(collection, all, caller).value();
    if (documents * (first.bytes() / first.documents()) > MAX_SHUFFLED_BYTES) return first;
    return read(
        caller,
        collection,
        Deadline.DEFAULT_MILLIS,
        new BsonDocument("$sample", new BsonDocument("size", size)));
  }

  private FieldSurvey read(Caller caller, String collection, long millis, BsonDocument... stages) {
    BsonArray pipeline = new BsonArray(List.of(stages));
    // The slow-query log quotes a read by what was sent.
    ReadOptions options = ReadOptions.within(millis);
    options.asSent().put("pipeline", pipeline);
    AggregateRequest request =
        new AggregateRequest(pipeline, ReadRequest.DEFAULT_PAGE_SIZE, options);
    FieldSurvey survey = new FieldSurvey();
    try (DocumentStream documents = queries.streamAggregate(collection, request, caller)) {
      while (survey.bytes() < SAMPLE_BYTES) {
        BsonDocument next = documents.next();
        if (next == null) break;
        survey.add(next);
      }
    }
    return survey;
  }
}
