package dev.sheaf.api.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.value.DocumentValidator;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.RawBson;
import java.io.ByteArrayOutputStream;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Collections;
import java.util.Set;
import java.util.zip.CRC32C;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.RawBsonDocument;

/**
 * One request as it came: {@code OP_MSG}, or the {@code OP_QUERY} with which clients open a
 * connection.
 */
public record WireMessage(byte[] bytes) {
  static final int HEADER_BYTES = 16;

  private static final int OP_REPLY = 1;
  private static final int OP_QUERY = 2004;
  private static final int OP_MSG = 2013;
  private static final int HAS_CHECKSUM = 1;
  private static final int MORE_TO_COME = 2;

  /** A receiver must understand these flags, and may ignore the others. */
  private static final int REQUIRED_FLAGS = 0xFFFF;

  private static final int REQUEST_ID_AT = 4;
  private static final int OPCODE_AT = 12;

  /** Whether it is of a kind that can be answered at all. */
  boolean isKnown() {
    return bytes.length > HEADER_BYTES + Integer.BYTES
        && (intAt(OPCODE_AT) == OP_MSG || intAt(OPCODE_AT) == OP_QUERY);
  }

  boolean wantsReply() {
    return intAt(OPCODE_AT) == OP_QUERY || (intAt(HEADER_BYTES) & MORE_TO_COME) == 0;
  }

  /** The command, with its document sequences as arrays. Refuses anything malformed. */
  public BsonDocument command() {
    if (!isKnown()) throw malformed("its opcode is not OP_MSG");
    ByteBuffer in = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).position(HEADER_BYTES);
    try {
      return intAt(OPCODE_AT) == OP_MSG ? sections(in) : query(in);
    } catch (BufferUnderflowException cut) {
      throw malformed("it ends early");
    }
  }

  private BsonDocument sections(ByteBuffer in) {
    int flags = in.getInt();
    if ((flags & REQUIRED_FLAGS & ~(HAS_CHECKSUM | MORE_TO_COME)) != 0) {
      throw malformed("it has an unknown flag");
    }
    if ((flags & HAS_CHECKSUM) != 0) {
      in.limit(bytes.length - Integer.BYTES);
      CRC32C checksum = new CRC32C();
      checksum.update(bytes, 0, in.limit());
      if ((int) checksum.getValue() != intAt(in.limit())) throw malformed("its checksum is wrong");
    }
    BsonDocument body = null;
    BsonDocument sequences = new BsonDocument();
    while (in.hasRemaining()) {
      byte kind = in.get();
      if (kind == 0 && body == null) {
        body = Documents.treeOf(document(in));
      } else if (kind == 1) {
        sequence(
            ByteBuffer.wrap(sized(in)).order(ByteOrder.LITTLE_ENDIAN).position(Integer.BYTES),
            sequences);
      } else {
        throw malformed("it has an unknown section, or two bodies");
      }
    }
    if (body == null || body.isEmpty()) throw malformed("it has no command");
    if (!Collections.disjoint(body.keySet(), sequences.keySet())) {
      throw malformed("a field is both in its body and a sequence");
    }
    body.putAll(sequences);
    return body;
  }

  /** An insert's documents stay bytes, since they are stored as they came. */
  private static void sequence(ByteBuffer in, BsonDocument sequences) {
    String name = text(in);
    BsonArray documents = new BsonArray();
    while (in.hasRemaining()) {
      documents.add(
          name.equals("documents")
              ? new RawBsonDocument(document(in))
              : Documents.treeOf(document(in)));
    }
    if (sequences.put(name, documents) != null) throw malformed("it has a sequence twice");
  }

  private static BsonDocument query(ByteBuffer in) {
    in.getInt();
    String namespace = text(in);
    in.getLong();
    BsonDocument query = Documents.treeOf(document(in));
    BsonDocument command = query.get("$query") instanceof BsonDocument wrapped ? wrapped : query;
    if (command.isEmpty()
        || !namespace.endsWith(".$cmd")
        || !Set.of("hello", "isMaster", "ismaster").contains(command.getFirstKey())) {
      throw malformed("OP_QUERY is only for the first hello. Upgrade the driver");
    }
    return command.append("$db", new BsonString("admin"));
  }

  private static byte[] document(ByteBuffer in) {
    byte[] bson = sized(in);
    DocumentValidator.check(bson);
    return bson;
  }

  /** A part that starts with its own length. */
  private static byte[] sized(ByteBuffer in) {
    int length = in.getInt();
    if (length <= Integer.BYTES || length - Integer.BYTES > in.remaining()) {
      throw malformed("a length is wrong");
    }
    byte[] part = new byte[length];
    in.position(in.position() - Integer.BYTES).get(part);
    return part;
  }

  private static String text(ByteBuffer in) {
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    for (byte next = in.get(); next != 0; next = in.get()) text.write(next);
    return text.toString(UTF_8);
  }

  /** What goes before the reply's document. */
  byte[] replyHeader(int documentBytes) {
    boolean isLegacy = intAt(OPCODE_AT) == OP_QUERY;
    int length = HEADER_BYTES + (isLegacy ? 20 : 5);
    ByteBuffer header =
        ByteBuffer.allocate(length)
            .order(ByteOrder.LITTLE_ENDIAN)
            .putInt(length + documentBytes)
            .putInt(0)
            .putInt(intAt(REQUEST_ID_AT))
            .putInt(isLegacy ? OP_REPLY : OP_MSG);
    // OP_REPLY's last field counts its documents. All other fields are zero.
    if (isLegacy) header.putInt(length - Integer.BYTES, 1);
    return header.array();
  }

  private int intAt(int offset) {
    return RawBson.int32(bytes, offset);
  }

  private static Refusal malformed(String fault) {
    return new Refusal(ErrorCode.BAD_DOCUMENT, "The message cannot be read: %s.".formatted(fault));
  }
}
