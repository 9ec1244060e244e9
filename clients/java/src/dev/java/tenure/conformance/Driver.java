package tenure.conformance;

import com.google.gson.JsonParser;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import tenure.ClientClosedException;
import tenure.DeniedException;
import tenure.InvalidArgumentException;
import tenure.LimitExceededException;
import tenure.LimitMismatchException;
import tenure.LockBusyException;
import tenure.LockLostException;
import tenure.NotFoundException;
import tenure.StaleTokenException;
import tenure.UnavailableException;
import tenure.WaitTimeoutException;

/**
 * Turns the conformance suite's lines into calls of the public API. See test/conformance/README.md.
 */
public final class Driver {
  private static final Map<Class<?>, String> KINDS =
      Map.ofEntries(
          Map.entry(LockBusyException.class, "busy"),
          Map.entry(WaitTimeoutException.class, "timeout"),
          Map.entry(LockLostException.class, "lost"),
          Map.entry(DeniedException.class, "denied"),
          Map.entry(LimitExceededException.class, "limit"),
          Map.entry(LimitMismatchException.class, "mismatch"),
          Map.entry(UnavailableException.class, "unavailable"),
          Map.entry(InvalidArgumentException.class, "invalid"),
          Map.entry(NotFoundException.class, "not_found"),
          Map.entry(ClientClosedException.class, "closed"),
          Map.entry(StaleTokenException.class, "stale"),
          Map.entry(InterruptedException.class, "cancelled"),
          Map.entry(Command.UserError.class, "user"));
  private static final Map<Integer, Thread> RUNNING = new ConcurrentHashMap<>();

  private Driver() {}

  public static void main(String[] args) throws IOException {
    // Its log would go to stdout.
    System.setProperty("mariadb.logging.disable", "true");
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = input.readLine()) != null; ) {
      var command = new Command(JsonParser.parseString(line).getAsJsonObject());
      switch (command.text("op")) {
        case "answer" -> command.deliverAnswer();
        case "cancel" -> {
          Optional.ofNullable(RUNNING.get(command.number("of"))).ifPresent(Thread::interrupt);
          command.say("ok", Map.of());
        }
        default -> {
          var thread = new Thread(() -> run(command));
          RUNNING.put(command.number("id"), thread);
          thread.start();
        }
      }
    }
  }

  private static void run(Command command) {
    try {
      command.say("ok", Operations.run(command));
    } catch (Exception error) {
      Long retryAfterMs =
          error instanceof UnavailableException outage ? outage.retryAfter().toMillis() : null;
      command.say(
          "error",
          Command.map(
              "kind",
              KINDS.getOrDefault(error.getClass(), "other"),
              "message",
              error.toString(),
              "retryAfterMs",
              retryAfterMs));
    } finally {
      RUNNING.remove(command.number("id"));
    }
  }
}
