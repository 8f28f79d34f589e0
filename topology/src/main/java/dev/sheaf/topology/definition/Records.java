package dev.sheaf.topology.definition;

import dev.sheaf.engine.layout.CollectionLayout;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import org.bson.BsonBinaryReader;
import org.bson.BsonBinaryWriter;
import org.bson.BsonReader;
import org.bson.BsonWriter;
import org.bson.codecs.BsonDocumentCodec;
import org.bson.codecs.BsonValueCodecProvider;
import org.bson.codecs.Codec;
import org.bson.codecs.CollectionCodecProvider;
import org.bson.codecs.DecoderContext;
import org.bson.codecs.EncoderContext;
import org.bson.codecs.EnumCodecProvider;
import org.bson.codecs.ValueCodecProvider;
import org.bson.codecs.configuration.CodecRegistries;
import org.bson.codecs.configuration.CodecRegistry;
import org.bson.codecs.record.RecordCodecProvider;
import org.bson.io.BasicOutputBuffer;

/**
 * Stores a public record as a version byte and a BSON document of its components, by name. A
 * component that may be null can be added under the same version.
 */
public final class Records {
  private static final byte[] VERSION = {1};
  private static final EncoderContext ENCODING = EncoderContext.builder().build();
  private static final DecoderContext DECODING = DecoderContext.builder().build();
  private static final CodecRegistry CODECS =
      CodecRegistries.fromRegistries(
          CodecRegistries.fromCodecs(new LayoutCodec(), new JobCodec()),
          CodecRegistries.fromProviders(
              List.of(
                  new ValueCodecProvider(),
                  new BsonValueCodecProvider(),
                  new CollectionCodecProvider(),
                  new EnumCodecProvider(),
                  new RecordCodecProvider())));

  private Records() {}

  public static byte[] encode(Record value) {
    return encodeAfter(VERSION, value).toByteArray();
  }

  public static <T> T decode(byte[] bytes, Class<T> type) {
    if (bytes[0] != VERSION[0]) {
      throw new UnreadableFormat(
          "A stored %s of version %d"
              .formatted(type.getSimpleName(), Byte.toUnsignedInt(bytes[0])));
    }
    return decodeFrom(bytes, VERSION.length, type);
  }

  /** For a format with a header of its own. */
  public static BasicOutputBuffer encodeAfter(byte[] header, Object value) {
    BasicOutputBuffer buffer = new BasicOutputBuffer(256);
    buffer.writeBytes(header);
    write(new BsonBinaryWriter(buffer), value.getClass(), value);
    return buffer;
  }

  public static <T> T decodeFrom(byte[] bytes, int start, Class<T> type) {
    ByteBuffer bson = ByteBuffer.wrap(bytes, start, bytes.length - start).slice();
    return CODECS.get(type).decode(new BsonBinaryReader(bson), DECODING);
  }

  private static <T> void write(BsonWriter writer, Class<T> type, Object value) {
    CODECS.get(type).encode(writer, type.cast(value), ENCODING);
  }

  /** A document whose one field has the name of the job's kind. */
  private static final class JobCodec implements Codec<Job> {
    @Override
    public void encode(BsonWriter writer, Job job, EncoderContext context) {
      writer.writeStartDocument();
      writer.writeName(job.getClass().getSimpleName());
      write(writer, job.getClass(), job);
      writer.writeEndDocument();
    }

    @Override
    public Job decode(BsonReader reader, DecoderContext context) {
      reader.readStartDocument();
      String name = reader.readName();
      Class<?> kind =
          Arrays.stream(Job.class.getPermittedSubclasses())
              .filter(each -> each.getSimpleName().equals(name))
              .findAny()
              .orElseThrow(() -> new UnreadableFormat("A job of the kind " + name));
      Job job = (Job) CODECS.get(kind).decode(reader, context);
      reader.readEndDocument();
      return job;
    }

    @Override
    public Class<Job> getEncoderClass() {
      return Job.class;
    }
  }

  private static final class LayoutCodec implements Codec<CollectionLayout> {
    private final BsonDocumentCodec documents = new BsonDocumentCodec();

    @Override
    public void encode(BsonWriter writer, CollectionLayout layout, EncoderContext context) {
      documents.encode(writer, layout.toBson(), context);
    }

    @Override
    public CollectionLayout decode(BsonReader reader, DecoderContext context) {
      return CollectionLayout.fromBson(documents.decode(reader, context));
    }

    @Override
    public Class<CollectionLayout> getEncoderClass() {
      return CollectionLayout.class;
    }
  }
}
