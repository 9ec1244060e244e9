package tenure;

import java.util.Arrays;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;

/** A body's result that stands for work which is still to be done. */
final class Deferred {
  /** These do their work only when someone reads them. By name, as one is not in the JDK. */
  private static final Set<String> LAZY =
      Set.of(
          "java.util.stream.BaseStream",
          "java.util.concurrent.Flow$Publisher",
          "org.reactivestreams.Publisher");

  private Deferred() {}

  /**
   * Waits for a future, and returns its failure. An interrupt does not stop the future's work, so
   * it does not end this wait either, and stays set.
   */
  static Optional<Throwable> await(Object result) {
    if (result instanceof CompletionStage<?> stage) {
      var outcome = new CompletableFuture<Optional<Throwable>>();
      stage.whenComplete((value, error) -> outcome.complete(Optional.ofNullable(error)));
      return outcome.join();
    }
    if (result instanceof Future<?> future) return awaitFuture(future);
    if (result != null && isLazy(result.getClass())) {
      throw new InvalidArgumentException(
          "the body returned a stream or a publisher, whose work would run unprotected after it:"
              + " collect it inside the body, or return a future");
    }
    return Optional.empty();
  }

  private static Optional<Throwable> awaitFuture(Future<?> future) {
    boolean interrupted = false;
    try {
      while (true) {
        try {
          future.get();
          return Optional.empty();
        } catch (InterruptedException interrupt) {
          interrupted = true;
        }
      }
    } catch (ExecutionException failure) {
      return Optional.of(failure.getCause() == null ? failure : failure.getCause());
    } catch (CancellationException cancelled) {
      return Optional.of(cancelled);
    } finally {
      if (interrupted) Thread.currentThread().interrupt();
    }
  }

  private static boolean isLazy(Class<?> type) {
    return type != null
        && (LAZY.contains(type.getName())
            || isLazy(type.getSuperclass())
            || Arrays.stream(type.getInterfaces()).anyMatch(Deferred::isLazy));
  }
}
