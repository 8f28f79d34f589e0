package dev.sheaf.api;

import java.util.List;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;

/** Writes expected values, and picks parts out of answers. */
public final class Json {
  private Json() {}

  public static BsonDocument json(String text) {
    return BsonDocument.parse(text);
  }

  public static BsonValue text(String text) {
    return new BsonString(text);
  }

  public static int number(BsonValue document, String field) {
    return document.asDocument().getNumber(field).intValue();
  }

  public static List<BsonValue> each(List<? extends BsonValue> documents, String field) {
    return documents.stream().map(document -> document.asDocument().get(field)).toList();
  }

  public static List<Integer> numbers(List<? extends BsonValue> documents, String field) {
    return documents.stream().map(document -> number(document, field)).toList();
  }

  public static List<String> texts(List<? extends BsonValue> documents, String field) {
    return each(documents, field).stream().map(value -> value.asString().getValue()).toList();
  }
}
