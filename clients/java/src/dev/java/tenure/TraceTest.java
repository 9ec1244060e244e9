package tenure;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Replays the cases that all SDKs share. */
class TraceTest {
  private static final Path TRACES = Path.of("../../test/traces");

  @TestFactory
  List<DynamicTest> traces() throws IOException {
    var tests = new ArrayList<DynamicTest>();
    try (var files = Files.newDirectoryStream(TRACES, "*.trace")) {
      for (var file : files) {
        var parts = List.of(Files.readString(file).split("(?m)^== ", -1));
        for (String line : parts.get(0).lines().toList())
          assertEquals(
              "", Replayer.withoutComment(line), file + " has a step before its first case");
        for (String part : parts.subList(1, parts.size())) {
          var titleAndSteps = part.split("\n", 2);
          tests.add(testOf(file.getFileName() + ": " + titleAndSteps[0], titleAndSteps[1]));
        }
      }
    }
    assertFalse(tests.isEmpty(), "there is no trace in " + TRACES);
    return tests;
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "dance",
        "advance 5 6",
        "s1 says granted=B:7",
        "s1 says hello",
        "s1 ends BADLY",
        "expect s1 sent no relase",
        "expect s1 opens",
        "expect s1 opens to=b waits=A",
        "expect s2 opens within=50 waits=A",
        "expect no s1",
        "expect A held",
        "expect A failed busy"
      })
  void anUnknownOrUntrueLineFails(String line) {
    var error = assertThrows(AssertionError.class, () -> replay("acquire A x\n" + line));
    assertTrue(error.getMessage().contains(line), error.getMessage());
  }

  /** Maven's report leaves out a dynamic test's name, so a failure must carry it. */
  private static DynamicTest testOf(String title, String steps) {
    return DynamicTest.dynamicTest(
        title,
        () -> {
          try {
            assertTimeoutPreemptively(Duration.ofSeconds(60), () -> replay(steps));
          } catch (AssertionError error) {
            throw new AssertionError(title + ": " + error.getMessage(), error);
          }
        });
  }

  private static void replay(String steps) {
    try (var replayer = new Replayer()) {
      replayer.play(steps);
    }
  }
}
