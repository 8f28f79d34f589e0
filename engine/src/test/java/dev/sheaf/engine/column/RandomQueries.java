package dev.sheaf.engine.column;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.bson.json.JsonMode;
import org.bson.json.JsonWriterSettings;

/** Filters, sorts and pipelines, as JSON, on the fields of {@link RandomDocuments}. */
final class RandomQueries {
  private static final JsonWriterSettings EXACT =
      JsonWriterSettings.builder().outputMode(JsonMode.EXTENDED).build();

  private final Random random;
  private final RandomDocuments documents;

  RandomQueries(Random random, RandomDocuments documents) {
    this.random = random;
    this.documents = documents;
  }

  String path() {
    return word(
        "small wide huge real price date text flag _id absent nested nested.x nested.y nested.tags"
            + " tags tags.0 items items.x items.y items.real items.tags items.0.x items.x.x small.x");
  }

  String filter(int depth) {
    if (depth > 0 && random.nextInt(3) == 0) {
      return "{%s: [%s, %s]}"
          .formatted(word("$and $or $nor"), filter(depth - 1), filter(depth - 1));
    }
    if (random.nextInt(10) == 0) return "{$expr: %s}".formatted(condition(1));
    String path = path();
    return "{'%s': %s}".formatted(path, test(path));
  }

  String sort() {
    return Stream.generate(this::path)
        .limit(random.nextInt(4))
        .distinct()
        .map(path -> "'%s': %s".formatted(path, word("1 -1")))
        .collect(Collectors.joining(", ", "{", "}"));
  }

  String pipeline() {
    List<String> stages = new ArrayList<>();
    if (random.nextBoolean()) stages.add("{$match: %s}".formatted(filter(1)));
    for (int left = random.nextInt(4); left > 0; left--) stages.add(stage());
    String outputs =
        IntStream.range(0, 1 + random.nextInt(3))
            .mapToObj(
                i ->
                    "out%d: {%s: %s}"
                        .formatted(i, word("$sum $sum $avg $min $max $addToSet"), any(2)))
            .collect(Collectors.joining(", "));
    stages.add("{$group: {_id: %s, %s}}".formatted(key(), outputs));
    stages.add("{$sort: {_id: 1}}");
    return stages.toString();
  }

  private String test(String path) {
    return switch (random.nextInt(16)) {
      case 0 -> "{%s: [%s]}".formatted(word("$in $nin $all"), operands(path, random.nextInt(4)));
      case 1 -> "{$in: [%s]}".formatted(operands(path, 40));
      case 2 -> "{$exists: %s}".formatted(word("true false"));
      case 3 -> "{$type: '%s'}".formatted(word("int long double number string null array date"));
      case 4 -> "{$regex: '%s', $options: '%s'}".formatted(word("^s1 [13579]$ S"), word("i m"));
      case 5 -> word("{$mod:[3,1]} {$bitsAllSet:[0]} {$size:0} {$size:2}");
      case 6 -> "{$elemMatch: {x: %s, y: %s}}".formatted(comparison("x"), comparison("y"));
      case 7 -> "{$elemMatch: %s}".formatted(comparison("text"));
      case 8 -> "{$not: %s}".formatted(comparison(path));
      case 9 -> "{$gte: %s, $lt: %s}".formatted(operand(path), operand(path));
      default -> comparison(path);
    };
  }

  private String comparison(String path) {
    return "{%s: %s}".formatted(word("$eq $ne $lt $lte $gt $gte"), operand(path));
  }

  private String operands(String path, int count) {
    return Stream.generate(() -> operand(path)).limit(count).collect(Collectors.joining(", "));
  }

  private String operand(String path) {
    String name = path.substring(path.lastIndexOf('.') + 1);
    if (name.equals("tags") && random.nextInt(4) > 0) name = "text";
    BsonValue value = random.nextInt(4) == 0 ? documents.odd() : documents.usual(name);
    String json = new BsonDocument("v", value).toJson(EXACT);
    return json.substring(json.indexOf(':') + 1, json.length() - 1);
  }

  private String stage() {
    return switch (random.nextInt(8)) {
      case 0, 1 -> "{$unwind: '$items'}";
      case 2 -> "{$unwind: '$%s'}".formatted(word("tags items.tags nested.tags small items.x"));
      case 3 ->
          "{$unwind: {path: '$%s', preserveNullAndEmptyArrays: true}}"
              .formatted(word("items tags items.tags"));
      // What a stage computes and nothing reads is not evaluated on columns, so it must not fail.
      case 4 -> "{$set: {%s: {$ifNull: ['$%s', 3]}}}".formatted(word("small text nested"), path());
      default -> "{$match: %s}".formatted(filter(1));
    };
  }

  private String key() {
    return switch (random.nextInt(6)) {
      case 0 -> "{a: %s, b: %s}".formatted(any(1), any(1));
      case 1 -> "[%s, %s, %s]".formatted(any(0), any(0), any(1));
      case 2 -> word("null '$text' '$small' '$items.y'");
      default -> any(2);
    };
  }

  private String any(int depth) {
    if (depth == 0) return "'$%s'".formatted(path());
    return switch (random.nextInt(12)) {
      case 0, 1, 2 -> number(depth);
      case 3, 4 -> ofDate();
      case 5 -> condition(depth - 1);
      case 6 ->
          "{$cond: [%s, %s, %s]}".formatted(condition(depth - 1), any(depth - 1), any(depth - 1));
      case 7 -> "{$ifNull: [%s, %s]}".formatted(any(depth - 1), word("0 'none' '$text'"));
      case 8 ->
          "{%s: %s}".formatted(word("$type $isArray $toUpper $size"), word("'$text' '$tags'"));
      case 9 ->
          "{$switch: {branches: [{case: %s, then: 'a'}, {case: %s, then: %s}]%s}}"
              .formatted(
                  condition(0),
                  condition(0),
                  number(1),
                  random.nextInt(4) > 0 ? ", default: 0" : "");
      default -> any(0);
    };
  }

  /** Guarded now and then, so that collections with stray values give answers as well as errors. */
  private String number(int depth) {
    if (depth == 0 || random.nextInt(4) == 0) {
      if (random.nextInt(4) == 0) {
        return "{$literal: %s}".formatted(word("1 7 -1 0 0.5 100000 2147483647 -0.0"));
      }
      String field = "'$%s'".formatted(word("small small wide wide huge real price nested.x"));
      return random.nextBoolean()
          ? field
          : "{$cond: [{$isNumber: %s}, %s, 1]}".formatted(field, field);
    }
    String left = number(depth - 1);
    String right = number(depth - 1);
    return switch (random.nextInt(7)) {
      case 0 -> "{%s: %s}".formatted(word("$floor $ceil $abs"), left);
      case 1 ->
          "{$cond: [%s, {%s: [%s, %s]}, null]}".formatted(right, word("$divide $mod"), left, right);
      case 2 -> "{%s: [%s, %s, %s]}".formatted(word("$add $multiply"), left, right, number(0));
      default ->
          "{%s: [%s, %s]}"
              .formatted(word("$add $subtract $multiply $multiply $divide $mod"), left, right);
    };
  }

  private String ofDate() {
    String date = word("'$date' '$date' {$add:['$date','$wide']} {$subtract:['$date','$huge']}");
    String zone = word("UTC +05:45 Europe/Berlin America/St_Johns Australia/Lord_Howe");
    return switch (random.nextInt(6)) {
      case 0, 1 ->
          "{%s: {date: %s, timezone: '%s'}}"
              .formatted(
                  word("$year $month $dayOfMonth $hour $minute $dayOfWeek $isoWeek"), date, zone);
      case 2 ->
          "{$dateToString: {date: %s, format: '%s', timezone: '%s'}}"
              .formatted(date, word("%Y-%m %Y-%m-%d %j/%H %M%z"), zone);
      case 3 -> "{$subtract: [%s, '$date']}".formatted(date);
      default ->
          "{$dateTrunc: {date: %s, unit: '%s', binSize: %s, timezone: '%s'}}"
              .formatted(date, word("month week day hour minute"), word("1 1 5"), zone);
    };
  }

  private String condition(int depth) {
    if (depth > 0 && random.nextBoolean()) {
      return random.nextInt(4) == 0
          ? "{$not: [%s]}".formatted(any(depth - 1))
          : "{%s: [%s, %s]}"
              .formatted(word("$and $or"), condition(depth - 1), condition(depth - 1));
    }
    String path = path();
    List<String> sides = new ArrayList<>(List.of("'$%s'".formatted(path)));
    String other = random.nextInt(3) == 0 ? number(1) : "{$literal: %s}".formatted(operand(path));
    sides.add(random.nextInt(2), random.nextInt(12) == 0 ? word("'$text' '$$ROOT'") : other);
    return "{%s: %s}".formatted(word("$eq $ne $lt $lte $gt $gte"), sides);
  }

  private String word(String choices) {
    String[] words = choices.split(" ", -1);
    return words[random.nextInt(words.length)];
  }
}
