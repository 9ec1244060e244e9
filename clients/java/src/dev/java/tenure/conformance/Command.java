package tenure.conformance;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import tenure.LockLostException;

/** One line from the suite, and the ways to answer it. */
record Command(JsonObject fields) {
  static final Gson GSON = new GsonBuilder().serializeNulls().create();
  private static final PrintStream OUT = new PrintStream(System.out, true, StandardCharsets.UTF_8);
  private static final Map<Integer, CompletableFuture<Command>> ANSWERS = new ConcurrentHashMap<>();
  private static final AtomicInteger LAST_CALL = new AtomicInteger();

  static final class UserError extends RuntimeException {
    private static final long serialVersionUID = 1;

    UserError(String message) {
      super(message);
    }
  }

  /** Keys and values in turn. */
  static Map<String, Object> map(Object... pairs) {
    var map = new LinkedHashMap<String, Object>();
    for (int index = 0; index < pairs.length; index += 2)
      map.put((String) pairs[index], pairs[index + 1]);
    return map;
  }

  boolean has(String key) {
    return fields.has(key) && !fields.get(key).isJsonNull();
  }

  boolean is(String key) {
    return has(key) && fields.get(key).getAsBoolean();
  }

  String text(String key) {
    return has(key) ? fields.get(key).getAsString() : null;
  }

  int number(String key) {
    return fields.get(key).getAsInt();
  }

  long token() {
    return Long.parseLong(text("token"));
  }

  Duration time(String key) {
    return has(key) ? Duration.ofMillis(fields.get(key).getAsLong()) : null;
  }

  Path path(String key) {
    return has(key) ? Path.of(text(key)) : null;
  }

  List<JsonElement> list(String key) {
    return has(key) ? fields.getAsJsonArray(key).asList() : null;
  }

  List<String> names() {
    return list("names").stream().map(JsonElement::getAsString).toList();
  }

  Command part(String key) {
    return new Command(fields.getAsJsonObject(key));
  }

  void say(Object... pairs) {
    say(map(pairs));
  }

  /** Does what an answer's {@code then} asks, from inside the callback. */
  private void follow(Command answer) {
    if (!answer.has("then")) return;
    if (answer.text("then").equals("close")) Operations.CLIENTS.get(number("client")).close();
    else Operations.JOBS.get(number("id")).join().close();
  }

  /** Asks the suite, as the user's code. {@code onLoss} registers what tells that code to stop. */
  Command ask(String call, Consumer<Consumer<LockLostException>> onLoss, Object... facts) {
    int callId = LAST_CALL.incrementAndGet();
    var answer = new CompletableFuture<Command>();
    ANSWERS.put(callId, answer);
    onLoss.accept(loss -> say("event", "aborted", "callId", callId));
    var message = map(facts);
    message.putAll(map("call", call, "callId", callId));
    say(message);
    follow(answer.join());
    if (answer.join().has("error")) throw new UserError(answer.join().text("error"));
    return answer.join();
  }

  void deliverAnswer() {
    ANSWERS.remove(number("callId")).complete(this);
  }

  private void say(Map<String, Object> message) {
    message.put("id", number("id"));
    OUT.println(GSON.toJson(message));
  }
}
