package tenure;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.gson.Gson;
import com.google.gson.JsonElement;
import com.google.gson.JsonPrimitive;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.DayOfWeek;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Date;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

class ItemsTest {
  record Box(Object value) {}

  record Typed(Map<Integer, String> names, Set<Long> ids, UUID id, float share, byte[] bytes) {}

  record Timed(Instant at) {}

  record Sorted(TreeSet<Double> values) {}

  static class Animal {
    int legs;
    Animal friend;
  }

  static final class Dog extends Animal {
    String name = "Rex";
  }

  private static <T> Items<T> of(Class<T> type) {
    return new Items<>(Items.DEFAULT_GSON, type);
  }

  private static void refused(String words, Executable call) {
    String message = assertThrows(InvalidArgumentException.class, call).getMessage();
    assertTrue(message.contains(words), message);
  }

  @Test
  void whatJsonWouldChangeIsRefusedWithItsPlace() {
    for (var gson : List.of(Items.DEFAULT_GSON, new Gson())) {
      var items = new Items<>(gson, Box.class);
      for (Object value :
          List.of(
              Double.NaN,
              Float.NEGATIVE_INFINITY,
              new JsonPrimitive(Double.NaN),
              "\ud800",
              Map.of("\ud800", 1),
              Map.of(1, "a"),
              Collections.singletonMap(null, "a"),
              new Object(),
              (Runnable) () -> {},
              new Animal() {},
              new Date(1_234)))
        refused(
            "item.value.rows[1]", () -> items.encode(new Box(Map.of("rows", List.of(0, value)))));
    }
  }

  @Test
  void cyclesAndASubclassesFieldsAreRefused() {
    var list = new ArrayList<Object>();
    list.add(list);
    refused("contains itself", () -> of(Object.class).encode(list));
    var animal = new Animal();
    animal.friend = animal;
    refused("item.friend", () -> of(Animal.class).encode(animal));
    refused("item.name would be dropped", () -> of(Animal.class).encode(new Dog()));
  }

  @Test
  void whatATypeRestoresIsCarried() {
    var items = of(Typed.class);
    var id = UUID.randomUUID();
    var read =
        items.decode(
            items.encode(new Typed(Map.of(1, "a"), Set.of(7L), id, 0.1f, new byte[] {-1})));
    assertEquals(
        List.of(Map.of(1, "a"), Set.of(7L), id, 0.1f, (byte) -1),
        List.of(read.names, read.ids, read.id, read.share, read.bytes[0]));
    assertEquals("0.1", of(Float.class).encode(0.1f));
    assertEquals(Set.of(1.0, 2.0), of(Sorted.class).decode("{\"values\":[2,1]}").values);
    var timed = new Timed(Instant.ofEpochSecond(5, 123_456_789));
    assertEquals(timed, of(Timed.class).decode(of(Timed.class).encode(timed)));
  }

  @Test
  void aUsersGsonDropsNoNullAndRoundsNoInteger() {
    var items = new Items<>(new Gson(), Object.class);
    var map = new HashMap<String, Object>();
    map.put("a", null);
    assertEquals("{\"a\":null}", items.encode(map));
    refused("item.id", () -> items.decode("{\"id\":1234567890123456789}"));
    refused("does not fit", () -> items.decode("{id: 'lenient'}"));
  }

  @Test
  void numbersStayExactAtAnySize() {
    for (Number number :
        List.of(
            1234567890123456789L,
            0.1,
            new BigInteger("123456789012345678901234567890"),
            BigInteger.TEN.pow(70),
            BigInteger.TEN.pow(2_000).add(BigInteger.ONE),
            new BigDecimal("0.12345678901234567890123"))) {
      assertEquals(number, of(Object.class).decode(of(Object.class).encode(number)));
      assertEquals(number.toString(), of(JsonElement.class).decode(number.toString()).toString());
    }
    String nested = "{\"a\":[\"$1 \\\" 1%s\",1%1$s]}".formatted("0".repeat(70));
    assertEquals(nested, of(JsonElement.class).decode(nested).toString());
    refused("item is 1", () -> of(Long.class).decode("1" + "0".repeat(70)));
    var random = new Random(1);
    var items = of(Double.class);
    for (int count = 0; count < 2_000; count++) {
      double value = Double.longBitsToDouble(random.nextLong());
      if (Double.isFinite(value)) assertEquals(value, items.decode(items.encode(value)));
    }
  }

  @Test
  void anItemThatDoesNotFitFails() {
    Map<Class<?>, List<String>> misfits =
        Map.of(
            Integer.class, List.of("1.5", "4294967297", "\"x\"", "1 2"),
            Long.class, List.of("9223372036854775808", "9007199254740993.0", "1.00000000000000001"),
            Byte.class, List.of("200"),
            Double.class, List.of("1234567890123456789", "1e999", "1e-999", "NaN"),
            Float.class, List.of("16777217", "1e39"),
            Boolean.class, List.of("\"yes\""),
            DayOfWeek.class, List.of("\"SOMEDAY\""),
            Animal.class, List.of("{\"legs\":null}", "[]"),
            Sorted.class, List.of("{\"values\":[1,1]}", "{\"values\":[2,9007199254740993]}"),
            String.class, List.of("", "plain text"));
    misfits.forEach(
        (type, texts) ->
            texts.forEach(
                text ->
                    assertThrows(
                        InvalidArgumentException.class,
                        () -> of(type).decode(text),
                        text + " as " + type)));
  }
}
