package dev.sheaf.api.service;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.expression.QueryContext;
import dev.sheaf.engine.query.AggregateCursor;
import dev.sheaf.engine.query.CursorErrors;
import dev.sheaf.engine.query.FindCursor;
import dev.sheaf.engine.query.ReadRequest.AggregateRequest;
import dev.sheaf.engine.query.ReadRequest.FindRequest;
import dev.sheaf.engine.value.Documents;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Base64;
import java.util.function.Function;
import java.util.zip.CRC32C;
import org.bson.BsonDocument;
import org.bson.BsonInt64;
import org.bson.BsonString;

/**
 * Turns the place where a query's next page starts into the cursor that a client holds, and back.
 *
 * <p>A cursor is URL-safe base64 of a version byte, a digest of the query, the place, and a
 * checksum. Anyone can forge one, so the engine still treats the place as user input. A client may
 * keep a cursor across an upgrade, so these bytes are a stored format.
 */
final class Cursors {
  private static final byte VERSION = 1;
  private static final int HEAD_BYTES = 1 + Long.BYTES;

  private Cursors() {}

  static String seal(String collection, FindRequest request, FindCursor next) {
    ByteBuffer place = ByteBuffer.allocate(Integer.BYTES + Long.BYTES + next.position().length);
    place.putInt(next.collection()).putLong(next.left()).put(next.position());
    return seal(digest(collection, queryOf(request)), place.array());
  }

  static FindCursor open(String collection, FindRequest request, String cursor) {
    return open(
        digest(collection, queryOf(request)),
        cursor,
        place -> new FindCursor(place.getInt(), place.getLong(), rest(place)));
  }

  static String seal(String collection, AggregateRequest request, AggregateCursor next) {
    byte[] holder = next.holder().getBytes(UTF_8);
    ByteBuffer place = ByteBuffer.allocate(2 * Long.BYTES + holder.length);
    place.putLong(next.result()).putLong(next.offset()).put(holder);
    return seal(digest(collection, queryOf(request)), place.array());
  }

  static AggregateCursor open(String collection, AggregateRequest request, String cursor) {
    return open(
        digest(collection, queryOf(request)),
        cursor,
        place -> {
          long result = place.getLong();
          long offset = place.getLong();
          return new AggregateCursor(new String(rest(place), UTF_8), result, offset);
        });
  }

  /** All of the request that decides the result. */
  private static BsonDocument queryOf(FindRequest request) {
    return contextOf(request.options().context())
        .append("filter", request.filter())
        .append("sort", request.sort())
        .append("projection", request.projection())
        .append("skip", new BsonInt64(request.slice().skip()))
        .append("limit", new BsonInt64(request.slice().limit()));
  }

  private static BsonDocument queryOf(AggregateRequest request) {
    return contextOf(request.options().context()).append("pipeline", request.pipeline());
  }

  /** Empty unless the request has a collation or variables. */
  private static BsonDocument contextOf(QueryContext context) {
    BsonDocument given = new BsonDocument();
    if (!context.collation().isSimple()) given.put("collation", context.collation().describe());
    if (!context.let().isEmpty()) given.put("let", context.let());
    return given;
  }

  private static String seal(long digest, byte[] place) {
    ByteBuffer cursor = ByteBuffer.allocate(HEAD_BYTES + place.length + Integer.BYTES);
    cursor.put(VERSION).putLong(digest).put(place).putInt(checksum(cursor.array()));
    return Base64.getUrlEncoder().withoutPadding().encodeToString(cursor.array());
  }

  private static <C> C open(long digest, String text, Function<ByteBuffer, C> reader) {
    try {
      byte[] bytes = Base64.getUrlDecoder().decode(text);
      int end = bytes.length - Integer.BYTES;
      ByteBuffer cursor = ByteBuffer.wrap(bytes);
      if (end < HEAD_BYTES || cursor.getInt(end) != checksum(bytes)) throw CursorErrors.damaged();
      if (cursor.get() != VERSION) {
        throw new Refusal(
            ErrorCode.BAD_CURSOR,
            "The cursor comes from a newer release. Send it to an instance that has been upgraded.");
      }
      if (cursor.getLong() != digest) {
        throw new Refusal(
            ErrorCode.CURSOR_MISMATCH,
            "The cursor belongs to another query. Send it with the request that gave it; only"
                + " pageSize and the options of every read may change.");
      }
      return reader.apply(cursor.limit(end));
    } catch (IllegalArgumentException | BufferUnderflowException malformed) {
      throw CursorErrors.damaged();
    }
  }

  private static byte[] rest(ByteBuffer place) {
    byte[] rest = new byte[place.remaining()];
    place.get(rest);
    return rest;
  }

  private static int checksum(byte[] cursor) {
    CRC32C checksum = new CRC32C();
    checksum.update(cursor, 0, cursor.length - Integer.BYTES);
    return (int) checksum.getValue();
  }

  private static long digest(String collection, BsonDocument query) {
    BsonDocument named = new BsonDocument("in", new BsonString(collection)).append("query", query);
    try {
      MessageDigest sha256 = MessageDigest.getInstance("SHA-256");
      return ByteBuffer.wrap(sha256.digest(Documents.bytesOf(named))).getLong();
    } catch (NoSuchAlgorithmException impossible) {
      throw new IllegalStateException(impossible);
    }
  }
}
