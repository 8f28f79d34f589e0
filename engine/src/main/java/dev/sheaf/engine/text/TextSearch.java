package dev.sheaf.engine.text;

import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.value.DocumentScore;
import dev.sheaf.engine.value.Documents;
import dev.sheaf.engine.value.Members;
import dev.sheaf.engine.value.Values;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.bson.BsonDocument;
import org.bson.BsonValue;

/**
 * What {@code $text} asks: any of some terms, all of some phrases, and none of others. The router
 * adds the collection's text index to it, so it can test and score a document with no index at
 * hand.
 */
public final class TextSearch implements DocumentScore {
  /** The expression for a document's score. It takes a search's {@link #spec}. */
  public static final String SCORE = "$_textScore";

  private static final String INDEX = "$index";

  /** A phrase or a run of other characters, either of which a hyphen after white space negates. */
  private static final Pattern PART = Pattern.compile("((?<!\\S)-)?(?:\"([^\"]*)\"|([^\\s\"]+))");

  /** Each term is a range of the index to read on every shard. */
  private static final int MAX_TERMS = 1000;

  private final BsonDocument spec;
  private final TextIndex index;
  private final Language.Folding folding;
  private final NavigableSet<String> indexTerms = new TreeSet<>(Values::compareStrings);
  private final Set<String> terms = new HashSet<>();
  private final Set<String> bannedTerms = new HashSet<>();
  private final List<String> phrases = new ArrayList<>();
  private final List<String> bannedPhrases = new ArrayList<>();

  /** {@code spec} comes from {@link #bind}. */
  public TextSearch(BsonValue spec) {
    Members members =
        Members.of(
            "$text", spec, "$search", "$language", "$caseSensitive", "$diacriticSensitive", INDEX);
    this.spec = spec.asDocument();
    index =
        TextIndex.fromBson(
            members
                .value(INDEX)
                .orElseThrow(
                    () ->
                        invalid(
                            "$text works only in the filter of a read or a write, or in a pipeline's first stage.")));
    folding =
        new Language.Folding(
            members.flag("$caseSensitive", false), members.flag("$diacriticSensitive", false));
    Language language = Language.named(members.string("$language").orElse(index.language()));
    Matcher parts =
        PART.matcher(members.string("$search").orElseThrow(() -> members.missing("$search")));
    while (parts.find()) {
      String phrase = parts.group(2);
      String words = phrase != null ? phrase : parts.group(3);
      boolean isBanned = parts.group(1) != null;
      if (phrase != null) (isBanned ? bannedPhrases : phrases).add(folding.apply(phrase));
      if (!isBanned) language.forEachTerm(words, Language.Folding.FULL, indexTerms::add);
      if (!isBanned || phrase == null) {
        language.forEachTerm(words, folding, (isBanned ? bannedTerms : terms)::add);
      }
      if (terms.size() + bannedTerms.size() + phrases.size() + bannedPhrases.size() > MAX_TERMS) {
        throw invalid(
            "A text search takes at most %d words and phrases. Use fewer.".formatted(MAX_TERMS));
      }
    }
  }

  /** The argument of a client's {@code $text}, with the index that it is for. */
  public static BsonDocument bind(BsonValue argument, TextIndex index) {
    Members.of("$text", argument, "$search", "$language", "$caseSensitive", "$diacriticSensitive");
    return Documents.shallowCopy(argument.asDocument()).append(INDEX, index.describe());
  }

  public static Refusal invalid(String detail) {
    return new Refusal(ErrorCode.INVALID_TEXT_SEARCH, detail);
  }

  public BsonDocument spec() {
    return spec;
  }

  public TextIndex index() {
    return index;
  }

  /** Every match has one of these in the index. They ascend as the index's keys do. */
  public NavigableSet<String> indexTerms() {
    return indexTerms;
  }

  /** Whether every document with one of the {@link #indexTerms} is a match. */
  public boolean asksOnlyTerms() {
    return folding.equals(Language.Folding.FULL)
        && bannedTerms.isEmpty()
        && phrases.isEmpty()
        && bannedPhrases.isEmpty();
  }

  public boolean matches(BsonDocument document) {
    List<TextIndex.Passage> passages = index.passagesOf(document);
    Set<String> found = termsOf(passages, folding);
    if (Collections.disjoint(found, terms) || !Collections.disjoint(found, bannedTerms)) {
      return false;
    }
    if (!folding.equals(Language.Folding.FULL)
        && Collections.disjoint(termsOf(passages, Language.Folding.FULL), indexTerms)) {
      return false;
    }
    if (phrases.isEmpty() && bannedPhrases.isEmpty()) return true;
    List<String> texts = passages.stream().map(passage -> folding.apply(passage.text())).toList();
    Predicate<String> occurs = phrase -> texts.stream().anyMatch(text -> text.contains(phrase));
    return phrases.stream().allMatch(occurs) && bannedPhrases.stream().noneMatch(occurs);
  }

  /**
   * Adds in the order of the terms, as a walk of the index does, so that both give the same double.
   */
  @Override
  public double scoreOf(BsonDocument document) {
    Map<String, Double> scores = index.scoresOf(document);
    double total = 0;
    for (String term : indexTerms) total += scores.getOrDefault(term, 0.0);
    return total;
  }

  private static Set<String> termsOf(List<TextIndex.Passage> passages, Language.Folding folding) {
    Set<String> found = new HashSet<>();
    passages.forEach(
        passage -> passage.language().forEachTerm(passage.text(), folding, found::add));
    return found;
  }

  @Override
  public BsonDocument asSortKey() {
    return new BsonDocument(SCORE, spec);
  }
}
