package examples;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import tenure.TenureClient;

/**
 * Adds to the number in a file. Run many at once, and no addition is lost. Arguments: FILE TIMES.
 */
public final class SharedCounter {
  private SharedCounter() {}

  public static void main(String[] args) throws IOException, InterruptedException {
    var file = Path.of(args[0]);
    try (var client = TenureClient.connect()) {
      for (int time = 0; time < Integer.parseInt(args[1]); time++) {
        try (var lock = client.acquire("counter")) {
          long count = Files.exists(file) ? Long.parseLong(Files.readString(file).strip()) : 0;
          lock.check();
          Files.writeString(file, Long.toString(count + 1));
          System.out.println("counted " + (count + 1) + " with token " + lock.token());
        }
      }
    }
  }
}
