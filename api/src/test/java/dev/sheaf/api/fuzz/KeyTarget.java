package dev.sheaf.api.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.json.JsonReader;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.KeyBuilder;
import dev.sheaf.engine.value.KeyScanner;
import dev.sheaf.engine.value.Values;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import org.bson.BsonValue;

/** The keys of an object's members order as their values do, and any bytes can be scanned. */
public final class KeyTarget {
  private KeyTarget() {}

  public static void fuzzerTestOneInput(byte[] text) {
    assertThat(KeyScanner.endOf(text, 0, false)).isBetween(KeyScanner.NO_VALUE, text.length);
    assertThat(KeyScanner.endOf(text, 0, true)).isBetween(KeyScanner.NO_VALUE, text.length);
    Collection<BsonValue> values = membersOf(text);
    for (BsonValue left : values) {
      byte[] key = KeyBuilder.encode(left);
      for (BsonValue right : values) {
        assertThat(Integer.signum(Arrays.compareUnsigned(key, KeyBuilder.encode(right))))
            .as("%s against %s", left, right)
            .isEqualTo(Integer.signum(Values.compare(left, right)));
        byte[] inverted = new KeyBuilder().value(left).value(right).invertFrom(0).build();
        assertThat(KeyScanner.endOf(inverted, 0, true)).isEqualTo(key.length);
      }
    }
  }

  private static Collection<BsonValue> membersOf(byte[] text) {
    try {
      return Documents.treeOf(JsonReader.document(text, Documents.MAX_BYTES)).values();
    } catch (Refusal refusal) {
      return List.of();
    }
  }
}
