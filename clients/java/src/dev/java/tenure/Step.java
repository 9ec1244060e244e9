package tenure;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The words of a trace's line. Reading one uses it up, so that an unknown word is noticed. */
final class Step {
  private final List<String> words;

  Step(String line) {
    words = new ArrayList<>(List.of(line.split("\\s+")));
  }

  String next() {
    assertFalse(words.isEmpty(), "a word is missing");
    return words.remove(0);
  }

  long number() {
    return Long.parseLong(next());
  }

  boolean hasNext() {
    return !words.isEmpty();
  }

  boolean has(String word) {
    return words.remove(word);
  }

  /** The value of {@code key=value}. */
  Optional<String> option(String key) {
    var word = words.stream().filter(each -> each.startsWith(key + "=")).findFirst();
    word.ifPresent(words::remove);
    return word.map(each -> each.substring(key.length() + 1));
  }

  Optional<Long> number(String key) {
    return option(key).map(Long::valueOf);
  }

  List<String> list(String key) {
    return option(key).map(values -> List.of(values.split(","))).orElse(List.of());
  }

  void end() {
    assertEquals(List.of(), words, "unknown words");
  }

  static AssertionError unknown(String word) {
    return new AssertionError("unknown word: " + word);
  }
}
