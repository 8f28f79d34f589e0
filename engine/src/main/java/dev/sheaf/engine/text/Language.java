package dev.sheaf.engine.text;

import com.ibm.icu.lang.UCharacter;
import com.ibm.icu.lang.UProperty;
import com.ibm.icu.text.UnicodeSet;
import dev.sheaf.engine.ErrorCode;
import dev.sheaf.engine.Refusal;
import dev.sheaf.engine.value.Excerpt;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.text.Normalizer;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.apache.lucene.analysis.Analyzer;
import org.apache.lucene.analysis.CharArraySet;
import org.apache.lucene.analysis.LowerCaseFilter;
import org.apache.lucene.analysis.StopFilter;
import org.apache.lucene.analysis.TokenStream;
import org.apache.lucene.analysis.Tokenizer;
import org.apache.lucene.analysis.WordlistLoader;
import org.apache.lucene.analysis.ja.JapaneseAnalyzer;
import org.apache.lucene.analysis.ko.KoreanAnalyzer;
import org.apache.lucene.analysis.ro.RomanianAnalyzer;
import org.apache.lucene.analysis.snowball.SnowballFilter;
import org.apache.lucene.analysis.tokenattributes.CharTermAttribute;
import org.apache.lucene.analysis.tr.TurkishAnalyzer;
import org.apache.lucene.analysis.tr.TurkishLowerCaseFilter;
import org.apache.lucene.analysis.util.CharTokenizer;
import org.bson.BsonString;

/**
 * Turns text into terms: its words without the stop words, each cut to its stem. Index entries are
 * removed by working them out again, so a change to any language's terms needs a new stored format.
 */
enum Language {
  NONE("none"),
  DANISH("da"),
  DUTCH("nl"),
  ENGLISH("en"),
  FINNISH("fi"),
  FRENCH("fr"),
  GERMAN("de"),
  HUNGARIAN("hu"),
  ITALIAN("it"),
  JAPANESE("ja"),
  KOREAN("ko"),
  NORWEGIAN("nb"),
  PORTUGUESE("pt"),
  ROMANIAN("ro"),
  RUSSIAN("ru"),
  SPANISH("es"),
  SWEDISH("sv"),
  TURKISH("tr");

  /** The characters at which MongoDB ends a word. */
  private static final UnicodeSet DELIMITERS =
      new UnicodeSet(
              "[[:Dash:][:Hyphen:][:Pattern_Syntax:][:Quotation_Mark:][:Terminal_Punctuation:][:White_Space:]]")
          .freeze();

  private record Analysis(Language language, boolean keepsCase) {}

  /** Made on first use, since the Korean and Japanese dictionaries are large. */
  private static final Map<Analysis, Analyzer> ANALYZERS = new ConcurrentHashMap<>();

  private final String code;

  Language(String code) {
    this.code = code;
  }

  /** By its English name or its code, in any case. */
  static Optional<Language> find(String name) {
    return Arrays.stream(values())
        .filter(each -> each.name().equalsIgnoreCase(name) || each.code.equalsIgnoreCase(name))
        .findAny();
  }

  static Language named(String name) {
    return find(name)
        .orElseThrow(
            () ->
                new Refusal(
                    ErrorCode.INVALID_TEXT_SEARCH,
                    "%s is not a language of text search. Use one of %s."
                        .formatted(Excerpt.of(new BsonString(name)), List.of(values()))));
  }

  void forEachTerm(String text, Folding folding, Consumer<String> visitor) {
    Analyzer analyzer =
        ANALYZERS.computeIfAbsent(
            new Analysis(this, folding.keepsCase()), analysis -> analyzer(analysis.keepsCase()));
    // In Japanese a mark makes another sound, and so another word.
    boolean keepsMarks = folding.keepsDiacritics() || this == JAPANESE;
    try (TokenStream tokens = analyzer.tokenStream("", text)) {
      CharTermAttribute term = tokens.addAttribute(CharTermAttribute.class);
      tokens.reset();
      while (tokens.incrementToken()) {
        visitor.accept(keepsMarks ? term.toString() : withoutDiacritics(term.toString()));
      }
      tokens.end();
    } catch (IOException inMemory) {
      throw new UncheckedIOException(inMemory);
    }
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }

  private Analyzer analyzer(boolean keepsCase) {
    if (this == JAPANESE) return new JapaneseAnalyzer();
    if (this == KOREAN) return new KoreanAnalyzer();
    CharArraySet stopWords = new CharArraySet(stopWords(), true);
    return new Analyzer() {
      @Override
      protected TokenStreamComponents createComponents(String field) {
        Tokenizer words =
            CharTokenizer.fromSeparatorCharPredicate(
                each -> DELIMITERS.contains(each) && !(each == '\'' && Language.this == ENGLISH));
        TokenStream terms = words;
        if (!keepsCase) {
          terms =
              Language.this == TURKISH
                  ? new TurkishLowerCaseFilter(words)
                  : new LowerCaseFilter(words);
        }
        if (Language.this == NONE) return new TokenStreamComponents(words, terms);
        String stemmer = name().charAt(0) + Language.this.toString().substring(1);
        return new TokenStreamComponents(
            words, new SnowballFilter(new StopFilter(terms, stopWords), stemmer));
      }
    };
  }

  private CharArraySet stopWords() {
    if (this == NONE) return CharArraySet.EMPTY_SET;
    if (this == ROMANIAN) return RomanianAnalyzer.getDefaultStopSet();
    if (this == TURKISH) return TurkishAnalyzer.getDefaultStopSet();
    try {
      return WordlistLoader.getSnowballWordSet(
          SnowballFilter.class.getResourceAsStream(this + "_stop.txt"));
    } catch (IOException unreadable) {
      throw new UncheckedIOException(unreadable);
    }
  }

  private static String withoutDiacritics(String text) {
    if (text.chars().allMatch(each -> each < 0x80)) return text;
    StringBuilder bare = new StringBuilder();
    Normalizer.normalize(text, Normalizer.Form.NFD)
        .codePoints()
        .filter(each -> !UCharacter.hasBinaryProperty(each, UProperty.DIACRITIC))
        .forEach(bare::appendCodePoint);
    return Normalizer.normalize(bare, Normalizer.Form.NFC);
  }

  /** Which differences between spellings count. */
  record Folding(boolean keepsCase, boolean keepsDiacritics) {
    /** That of an index's terms. */
    static final Folding FULL = new Folding(false, false);

    String apply(String text) {
      String cased = keepsCase ? text : UCharacter.foldCase(text, true);
      return keepsDiacritics ? cased : withoutDiacritics(cased);
    }
  }
}
