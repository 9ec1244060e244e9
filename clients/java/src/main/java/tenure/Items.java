package tenure;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonParseException;
import com.google.gson.Strictness;
import com.google.gson.ToNumberPolicy;

/** A job's items as JSON, which every language can read. */
record Items<T>(Gson gson, Class<T> type) {
  static final Gson DEFAULT_GSON =
      new GsonBuilder()
          .serializeNulls()
          .disableHtmlEscaping()
          .setObjectToNumberStrategy(ToNumberPolicy.LONG_OR_DOUBLE)
          .setStrictness(Strictness.STRICT)
          .create();

  String encode(T item) {
    try {
      return Checks.text("an item, as JSON,", gson.toJson(item), 1, 64 * 1024);
    } catch (JsonParseException | IllegalArgumentException error) {
      throw new InvalidArgumentException("an item must be a JSON value: " + error.getMessage());
    }
  }

  T decode(String text) {
    return gson.fromJson(text, type);
  }
}
