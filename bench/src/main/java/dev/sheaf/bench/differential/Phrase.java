package dev.sheaf.bench.differential;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonDocument;

/**
 * One expansion of a grammar's rule: literal texts with a slot between each two. Shrinking works on
 * this tree and not on the JSON, so a smaller request keeps the grammar's promises, such as a sort
 * without ties before a limit.
 */
record Phrase(String rule, List<String> texts, List<Slot> slots) {
  /** Phrases of one rule, separated by commas. */
  record Slot(int fewest, List<Phrase> phrases) {
    String text() {
      return phrases.stream().map(Phrase::text).collect(joining(", "));
    }

    Stream<Slot> variants(Function<String, Phrase> simplest) {
      Stream<List<Phrase>> fewer =
          phrases.size() > fewest
              ? IntStream.range(0, phrases.size()).mapToObj(i -> Lists.without(phrases, i, i + 1))
              : Stream.empty();
      return Stream.concat(fewer, Lists.varyEach(phrases, phrase -> phrase.variants(simplest)))
          .map(changed -> new Slot(fewest, changed));
    }
  }

  String text() {
    StringBuilder text = new StringBuilder(texts.get(0));
    for (int i = 0; i < slots.size(); i++) {
      text.append(slots.get(i).text()).append(texts.get(i + 1));
    }
    return text.toString();
  }

  BsonDocument document() {
    return BsonDocument.parse(text());
  }

  /** Phrases of the same rule with a shorter text, the boldest cuts first. */
  Stream<Phrase> smaller(Function<String, Phrase> simplest) {
    int length = text().length();
    return variants(simplest).filter(variant -> variant.text().length() < length).distinct();
  }

  private Stream<Phrase> variants(Function<String, Phrase> simplest) {
    List<Phrase> replacements = new ArrayList<>(List.of(simplest.apply(rule)));
    descendants().filter(inner -> inner.rule.equals(rule)).forEach(replacements::add);
    return Stream.concat(
        replacements.stream(),
        Lists.varyEach(slots, slot -> slot.variants(simplest))
            .map(changed -> new Phrase(rule, texts, changed)));
  }

  private Stream<Phrase> descendants() {
    return slots.stream()
        .flatMap(slot -> slot.phrases().stream())
        .flatMap(child -> Stream.concat(Stream.of(child), child.descendants()));
  }
}
