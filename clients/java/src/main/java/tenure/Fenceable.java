package tenure;

import java.util.List;

/** What a storage guard is shown: a {@link Grant}, or any name with a token. */
public interface Fenceable {
  List<String> names();

  long token();

  static Fenceable of(String name, long token) {
    record Named(List<String> names, long token) implements Fenceable {}
    return new Named(List.of(Checks.name(name)), token);
  }
}
