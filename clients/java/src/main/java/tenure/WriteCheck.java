package tenure;

import com.google.gson.Gson;
import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import com.google.gson.annotations.SerializedName;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.nio.charset.StandardCharsets;
import java.util.Calendar;
import java.util.Collection;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Walks an item beside the JSON that Gson made of it, and refuses what was changed or dropped. */
record WriteCheck(Gson gson) {
  void check(Object value, Type declared, JsonElement json, String place) {
    if (value == null) return;
    var type = value.getClass();
    if (json instanceof JsonPrimitive primitive) checkPrimitive(primitive, place);
    if (json.isJsonNull() && (type.isAnonymousClass() || type.isLocalClass()))
      throw refusal(place, "is of an anonymous or local class, which Gson writes as null");
    if (value instanceof Date || value instanceof Calendar) {
      if (millis(value) != millis(gson.fromJson(json, type)))
        throw refusal(place, "is a time that would lose its milliseconds; use java.time");
    } else if (json instanceof JsonArray array) {
      var values = elements(value);
      if (values.size() != array.size()) return;
      for (int at = 0; at < array.size(); at++)
        check(values.get(at), argument(declared, 0), array.get(at), place + "[" + at + "]");
    } else if (json instanceof JsonObject object) {
      if (value instanceof JsonObject tree) checkMap(tree.asMap(), declared, object, place);
      else if (value instanceof Map<?, ?> map) checkMap(map, declared, object, place);
      else checkFields(value, object, place);
    }
  }

  private static void checkPrimitive(JsonPrimitive json, String place) {
    if (json.isNumber() && json.getAsString().matches("NaN|-?Infinity"))
      throw refusal(place, "is " + json.getAsString());
    if (json.isString()) checkText(json.getAsString(), place);
  }

  private static void checkText(String text, String place) {
    if (!StandardCharsets.UTF_8.newEncoder().canEncode(text))
      throw refusal(place, "has an unpaired surrogate");
  }

  private void checkMap(Map<?, ?> map, Type declared, JsonObject json, String place) {
    for (Object key : map.keySet()) {
      // JSON's keys are text. Only a declared type can turn them back.
      if (key instanceof String text) checkText(text, "a key of " + place);
      else if (!(argument(declared, 0) instanceof Class<?> keyType
          && keyType != Object.class
          && keyType.isInstance(key)))
        throw refusal(place, "has the key " + key + ", which would become a string");
    }
    if (map.size() > json.size()) throw refusal(place, "has keys that are written alike");
    var written = json.entrySet().iterator();
    for (var entry : map.entrySet()) {
      var next = written.next();
      String name = entry.getKey() instanceof String key && json.has(key) ? key : next.getKey();
      check(entry.getValue(), argument(declared, 1), json.get(name), place + "." + name);
    }
  }

  private void checkFields(Object value, JsonObject json, String place) {
    var type = value.getClass();
    if (json.size() == 0 && !(type.isRecord() && type.getRecordComponents().length == 0))
      throw refusal(place, "is a " + type.getName() + ", which has no fields that Gson writes");
    for (Class<?> each = type; each != null; each = each.getSuperclass()) {
      for (var field : each.getDeclaredFields()) {
        if ((field.getModifiers() & (Modifier.STATIC | Modifier.TRANSIENT)) != 0
            || field.isSynthetic()
            || !field.trySetAccessible()) continue;
        var renamed = field.getAnnotation(SerializedName.class);
        String name =
            renamed == null ? gson.fieldNamingStrategy().translateName(field) : renamed.value();
        Object inner = read(field, value);
        if (json.has(name))
          check(inner, field.getGenericType(), json.get(name), place + "." + name);
        else if (inner == value) throw refusal(place + "." + name, "refers to its own object");
      }
    }
  }

  private static List<?> elements(Object value) {
    if (value instanceof JsonArray tree) return tree.asList();
    if (value instanceof Collection<?> collection) return collection.stream().toList();
    int length = value.getClass().isArray() ? Array.getLength(value) : 0;
    return IntStream.range(0, length).mapToObj(index -> Array.get(value, index)).toList();
  }

  private static Type argument(Type declared, int index) {
    return declared instanceof ParameterizedType generic
            && index < generic.getActualTypeArguments().length
        ? generic.getActualTypeArguments()[index]
        : Object.class;
  }

  private static long millis(Object time) {
    return time instanceof Calendar calendar ? calendar.getTimeInMillis() : ((Date) time).getTime();
  }

  private static Object read(Field field, Object owner) {
    try {
      return field.get(owner);
    } catch (IllegalAccessException impossible) {
      throw new AssertionError(impossible);
    }
  }

  private static InvalidArgumentException refusal(String place, String cause) {
    return new InvalidArgumentException("an item must be a JSON value, but " + place + " " + cause);
  }
}
