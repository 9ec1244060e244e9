package tenure;

import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import tenure.v1.JobOuterClass.AddItemsRequest;
import tenure.v1.JobOuterClass.DefineJobRequest;
import tenure.v1.JobOuterClass.WorkRequest;
import tenure.v1.JobServiceGrpc;

/**
 * Each thread that runs it does one claim at a time, under its own shared grant. The claim ends if
 * the grant does.
 */
record Worker<T>(
    TenureClient client,
    DefineJobRequest definition,
    String workerLock,
    Items<T> items,
    int batchSize,
    JobBuilder.Producer<T> producer,
    JobBuilder.ItemConsumer<T> consumer,
    Consumer<? super Throwable> onError,
    Signal<Stopped> stopping)
    implements Runnable {
  private static final int LONGEST_ERROR = 1_000;

  /** So that a batch in which everything fails still fits in a frame. */
  private static final int REPORT_ERROR_CHARACTERS = 100_000;

  /** The worker should finish the item at hand, and leave. */
  static final class Stopped extends RuntimeException {
    private static final long serialVersionUID = 1;
  }

  @Override
  public void run() {
    for (int failures = 0; !stopping.fired() && !client.calls.closed.fired(); ) {
      try {
        client.calls.backOff(failures, stopping);
        serve();
      } catch (LockLostException | NotFoundException | InterruptedException routine) {
        failures = 0;
      } catch (Stopped | ClientClosedException ended) {
        return;
      } catch (RuntimeException error) {
        // A failure of the work is in the run's history. Trouble that stops this worker would be
        // seen nowhere.
        if (onError == null && failures == 0) warn("cannot work", error);
        complain(error);
        failures++;
      }
    }
  }

  private void serve() throws InterruptedException {
    var request = Request.scoped(client.lease, List.of(workerLock), LockOptions.shared());
    var stopListening = stopping.listen(request::cancel);
    Grant lock = null;
    try {
      lock = request.await(true);
      client.calls.patiently(JobServiceGrpc.getDefineJobMethod(), definition, lock.lost, stopping);
      work(lock);
    } finally {
      stopListening.run();
      if (lock != null) lock.release();
    }
  }

  private void work(Grant lock) throws InterruptedException {
    var ask =
        WorkRequest.newBuilder()
            .setName(definition.getName())
            .setWorkerToken(lock.token())
            .setProduces(producer != null)
            .setBatchSize(consumer == null ? 0 : batchSize);
    try {
      workUntilStopped(lock, ask);
    } catch (LockLostException | ClientClosedException ended) {
      if (client.calls.closed.fired()) leave(ask);
      throw ended;
    }
  }

  private void workUntilStopped(Grant lock, WorkRequest.Builder ask) throws InterruptedException {
    try {
      while (true) {
        var answer =
            client.calls.patiently(
                JobServiceGrpc.getWorkMethod(), ask.build(), lock.lost, stopping);
        ask.clearReport();
        if (!answer.hasClaim() || !lock.isHeld()) continue;
        var claim = answer.getClaim();
        var report = ask.getReportBuilder().setClaimToken(claim.getToken());
        if (claim.getProduceAttempt() == 0) consume(claim, lock, report);
        else if (!produce(claim, lock, report)) ask.clearReport();
      }
    } catch (Stopped stopped) {
      client.calls.patiently(
          JobServiceGrpc.getWorkMethod(), ask.setLeaving(true).build(), lock.lost);
    }
  }

  /** Reports what was done before the client began to close, so that nobody repeats it. */
  private void leave(WorkRequest.Builder ask) throws InterruptedException {
    try {
      client.closing.lastCalls.once(JobServiceGrpc.getWorkMethod(), ask.setLeaving(true).build());
    } catch (TenureException unheard) {
      // The claim then ends with the grant, and its items are delivered again.
    }
  }

  /**
   * Returns whether the report counts: a producer that was told to stop may have left items out.
   */
  private boolean produce(
      tenure.v1.JobOuterClass.Claim wire, Grant lock, WorkRequest.Report.Builder report) {
    var claim = new Claim(wire, wire.getProduceAttempt(), null, lock);
    var list =
        new Upload(
            client.calls,
            lock,
            AddItemsRequest.newBuilder()
                .setName(definition.getName())
                .setWorkerToken(lock.token())
                .setClaimToken(wire.getToken()));
    var failure =
        attempt(
            claim,
            () -> {
              producer.produce(claim, item -> list.add(() -> items.encode(item)));
              report.setCount(list.finish());
              return null;
            });
    if (failure != null) report.setError(describe(failure, LONGEST_ERROR));
    return lock.isHeld() && !client.calls.closed.fired();
  }

  private void consume(
      tenure.v1.JobOuterClass.Claim wire, Grant lock, WorkRequest.Report.Builder report) {
    int longest =
        Math.min(LONGEST_ERROR, REPORT_ERROR_CHARACTERS / Math.max(1, wire.getItemsCount()));
    for (var item : wire.getItemsList()) {
      if (!lock.isHeld() || stopping.fired()) break;
      var claim = new Claim(wire, item.getAttempt(), item.getKey(), lock);
      var failure =
          attempt(
              claim,
              () -> {
                consumer.consume(items.decode(item.getText()), claim);
                return null;
              });
      // Work that was told to stop may have returned before it was done.
      if (!lock.isHeld() || (failure != null && client.calls.closed.fired())) break;
      if (failure != null)
        report
            .addFailuresBuilder()
            .setIndex(report.getCount())
            .setError(describe(failure, longest));
      report.setCount(report.getCount() + 1);
    }
  }

  /**
   * Returns what the user's work threw, or null. Even an Error must count as an attempt, and not
   * end the thread.
   */
  private Throwable attempt(Claim claim, Callable<Void> work) {
    try {
      work.call();
      return null;
    } catch (Throwable failure) {
      complain(failure);
      return failure;
    } finally {
      claim.end();
      // An interrupt that was meant for the work must not cost its report.
      Thread.interrupted();
    }
  }

  private void complain(Throwable error) {
    try {
      if (onError != null) onError.accept(error);
    } catch (RuntimeException failure) {
      warn("has an error listener that failed", failure);
    }
  }

  private void warn(String text, Throwable error) {
    System.getLogger("tenure")
        .log(
            System.Logger.Level.WARNING,
            "job " + Checks.quote(definition.getName()) + " " + text,
            error);
  }

  private static String describe(Throwable error, int longest) {
    String text = error.toString();
    return text.substring(0, Math.min(text.length(), longest));
  }
}
