package tenure;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * The scopes whose work has ended, and which wait to hear that their locks lasted until then. Used
 * on the loop.
 */
final class Confirmations {
  private final Map<CompletableFuture<Void>, Moment> waiting = new HashMap<>();
  private final Pulse pulse;
  private final Link link;

  Confirmations(Pulse pulse, Link link) {
    this.pulse = pulse;
    this.link = link;
  }

  void ask(Moment endedAt, CompletableFuture<Void> answer) {
    if (answer.isDone() || pulse.proves(endedAt) || link.isDown()) {
      answer.complete(null);
      return;
    }
    if (waiting.isEmpty()) link.keepAlive();
    waiting.put(answer, endedAt);
  }

  void renewed() {
    waiting.forEach(
        (answer, endedAt) -> {
          if (pulse.proves(endedAt)) answer.complete(null);
        });
    waiting.keySet().removeIf(CompletableFuture::isDone);
    if (!waiting.isEmpty()) link.keepAlive();
  }

  /** No coordinator can be asked, so the deadline alone decides. */
  void giveUp() {
    waiting.keySet().forEach(answer -> answer.complete(null));
    waiting.clear();
  }
}
