package tenure;

import com.google.gson.Gson;
import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import java.math.BigDecimal;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Gson takes some long numbers for malformed JSON: those that fill its buffer, and those whose
 * first digits are a multiple of 2^64, as with 10^70. So they pass its reader as strings.
 */
final class LongNumbers {
  private static final Pattern LONG = Pattern.compile("-?\\d{21}|.{1000}");

  /** A string, whose digits are no number, or else a number. */
  private static final Pattern TOKEN =
      Pattern.compile(
          "\"(?:[^\"\\\\]++|\\\\.)*+\"|(-?(?:0|[1-9]\\d*+)(?:\\.\\d++)?(?:[eE][-+]?\\d++)?)");

  private LongNumbers() {}

  static boolean occurIn(String text) {
    return TOKEN.matcher(text).results().anyMatch(token -> isLong(token.group(1)));
  }

  static JsonElement parse(Gson gson, String text) {
    var numbers = new HashMap<String, Number>();
    String prefix = UUID.randomUUID() + "/";
    String masked =
        TOKEN
            .matcher(text)
            .replaceAll(
                token -> {
                  if (!isLong(token.group(1))) return Matcher.quoteReplacement(token.group());
                  String mask = prefix + numbers.size();
                  numbers.put(mask, new BigDecimal(token.group()));
                  return '"' + mask + '"';
                });
    return restore(gson.fromJson(masked, JsonElement.class), numbers);
  }

  private static boolean isLong(String number) {
    return number != null && LONG.matcher(number).lookingAt();
  }

  private static JsonElement restore(JsonElement json, Map<String, Number> numbers) {
    if (json instanceof JsonArray array) array.asList().replaceAll(each -> restore(each, numbers));
    if (json instanceof JsonObject object)
      object.entrySet().forEach(each -> each.setValue(restore(each.getValue(), numbers)));
    return json instanceof JsonPrimitive text && numbers.containsKey(text.getAsString())
        ? new JsonPrimitive(numbers.get(text.getAsString()))
        : json;
  }
}
