package dev.sheaf.api.service;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.api.service.FieldSurvey.CommonValue;
import dev.sheaf.engine.value.ByteKey;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.junit.jupiter.api.Test;

class FieldSurveyTest {
  /** Of 1,000 documents, each of whose fields holds the same number. */
  private static List<CommonValue> commonIn(int fields, IntUnaryOperator number) {
    FieldSurvey survey = new FieldSurvey();
    for (int n = 0; n < 1000; n++) {
      BsonDocument document = new BsonDocument();
      for (int field = 0; field < fields; field++) {
        document.put("f" + field, new BsonInt32(number.applyAsInt(n)));
      }
      survey.add(document);
    }
    return survey.result().fields().get(0).common();
  }

  private static CommonValue common(int value, int count) {
    return new CommonValue(new BsonInt32(value), count);
  }

  @Test
  void withFewFieldsEveryRepeatIsCounted() {
    assertThat(commonIn(3, n -> n == 999 ? 500 : n)).startsWith(common(500, 2), common(0, 1));
  }

  @Test
  void withManyFieldsRareValuesMakeRoomForAFrequentOneThatComesLate() {
    List<CommonValue> found = commonIn(FieldSurvey.MAX_FIELDS, n -> n > 600 && n % 4 == 0 ? -1 : n);

    assertThat(found).startsWith(common(-1, 99)).doesNotContain(common(0, 1));
  }

  @Test
  void aTallyThatLosesRoomKeepsItsCommonestValues() {
    ValueTally tally = new ValueTally();
    IntStream.of(1, 2, 3, 4, 4, 5)
        .mapToObj(BsonInt32::new)
        .forEach(n -> tally.add(ByteKey.of(n), n, 10));
    tally.shrinkTo(3);

    assertThat(tally.commonest(10)).hasSize(3).startsWith(common(4, 2));
  }
}
