package tenure;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * Compares an item's JSON with what a Java type kept of it. A value that comes back as text or in
 * another shape is left alone: an adapter has its own spelling, as for a time.
 *
 * @param everyField whether a field that the type does not have counts as a change
 */
record ReadCheck(boolean everyField) {
  /** The first change, with its place. */
  Optional<String> change(JsonElement sent, JsonElement kept, String place) {
    if (sent instanceof JsonObject from && kept instanceof JsonObject to)
      return inObject(from, to, place);
    if (sent instanceof JsonArray from && kept instanceof JsonArray to)
      return inArray(from, to, place);
    return isKept(sent, kept)
        ? Optional.empty()
        : Optional.of(place + " is " + sent + ", and would be read as " + kept);
  }

  private static boolean isKept(JsonElement sent, JsonElement kept) {
    if (sent.isJsonNull() || kept.isJsonNull()) return sent.equals(kept);
    if (!(sent instanceof JsonPrimitive from && kept instanceof JsonPrimitive to)) return true;
    if (to.isNumber()) return JsonNumbers.keeps(from.getAsString(), to.getAsNumber());
    return to.isString() || from.getAsString().equals(to.getAsString());
  }

  private Optional<String> inObject(JsonObject sent, JsonObject kept, String place) {
    for (var field : sent.entrySet()) {
      String inner = place + "." + field.getKey();
      if (kept.has(field.getKey())) {
        var change = change(field.getValue(), kept.get(field.getKey()), inner);
        if (change.isPresent()) return change;
      } else if (everyField) {
        return Optional.of(inner + " would be dropped");
      }
    }
    return Optional.empty();
  }

  private Optional<String> inArray(JsonArray sent, JsonArray kept, String place) {
    if (sent.size() != kept.size())
      return Optional.of(place + " has " + sent.size() + " values, and would keep " + kept.size());
    // A set has an order of its own, so a value may be anywhere.
    var texts = kept.asList().stream().map(JsonElement::toString).collect(Collectors.toSet());
    for (int index = 0; index < sent.size(); index++) {
      var value = sent.get(index);
      var change = change(value, kept.get(index), place + "[" + index + "]");
      if (change.isEmpty() || texts.contains(value.toString())) continue;
      if (kept.asList().stream().noneMatch(other -> isSame(value, other))) return change;
    }
    return Optional.empty();
  }

  private boolean isSame(JsonElement sent, JsonElement kept) {
    return sent.getClass() == kept.getClass()
        && !(kept instanceof JsonPrimitive value && value.isString())
        && change(sent, kept, "").isEmpty();
  }
}
