package tenure;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import tenure.v1.Sequence.NextRequest;
import tenure.v1.Sequence.NextResponse;
import tenure.v1.SequenceServiceGrpc;

/**
 * Unique, rising numbers, which can have gaps. The object holds no state, so make one wherever it
 * is needed.
 *
 * @param <E> what the seed may throw
 */
public final class Sequence<E extends Exception> {
  /** Reads the highest value in use, or 0 if there is none. */
  @FunctionalInterface
  public interface Seed<E extends Exception> {
    long highest() throws E;
  }

  private final TenureClient client;
  private final String name;
  private final Seed<E> seed;
  private final Duration idle;

  Sequence(TenureClient client, String name, Seed<E> seed, Duration idle) {
    this.client = client;
    this.name = name;
    this.seed = seed;
    this.idle = idle;
  }

  /**
   * A copy that is forgotten after this long without a call, and is then seeded again. Default: 3
   * h.
   */
  public Sequence<E> idle(Duration time) {
    return new Sequence<>(client, name, seed, Checks.duration("idle", time, Checks.YEAR));
  }

  /** Waits out a seeding, a recovery or an outage. */
  public long next() throws E, InterruptedException {
    return take(1, false);
  }

  /** Takes {@code count} consecutive values, and returns the first. */
  public long nextBlock(int count) throws E, InterruptedException {
    return take(count, true);
  }

  private long take(int count, boolean block) throws E, InterruptedException {
    var builder =
        NextRequest.newBuilder()
            .setName(name)
            .setBlock(block)
            .setCount(Checks.count("count", count, Integer.MAX_VALUE));
    if (idle != null) builder.setIdle(Wire.of(idle));
    var request = builder.build();
    while (true) {
      var answer = ask(request);
      if (answer.hasSeedLock()) answer = awaitSeed(answer.getSeedLock(), request);
      if (answer.hasFirst()) return answer.getFirst();
    }
  }

  /** An answer with no value means that it is worth asking again. */
  private NextResponse awaitSeed(String lockName, NextRequest request)
      throws E, InterruptedException {
    var mine = new CompletableFuture<Void>();
    var underWay = client.seedings.putIfAbsent(name, mine);
    if (underWay != null) {
      Signal.await(underWay.copy(), List.of(client.calls.closed));
      return NextResponse.getDefaultInstance();
    }
    try {
      Grant lock;
      try {
        lock = Request.scoped(client.lease, List.of(lockName), LockOptions.exclusive()).await(true);
      } catch (LockLostException early) {
        return NextResponse.getDefaultInstance();
      }
      return seedUnder(lock, request);
    } finally {
      client.seedings.remove(name);
      mine.complete(null);
    }
  }

  private NextResponse seedUnder(Grant lock, NextRequest request) throws E, InterruptedException {
    try {
      var answer = ask(request);
      if (answer.hasFirst()) return answer;
      long highest = seed.highest();
      if (highest < 0)
        throw new InvalidArgumentException(
            "the seed of sequence "
                + Checks.quote(name)
                + " must not be negative, and is "
                + highest);
      try {
        return ask(
            request.toBuilder()
                .setSeed(NextRequest.Seed.newBuilder().setHighest(highest).setToken(lock.token()))
                .build());
      } catch (LockLostException stale) {
        return NextResponse.getDefaultInstance();
      }
    } finally {
      lock.release();
    }
  }

  private NextResponse ask(NextRequest request) throws InterruptedException {
    return client.calls.patiently(SequenceServiceGrpc.getNextMethod(), request);
  }
}
