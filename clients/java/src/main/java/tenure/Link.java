package tenure;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.DoubleSupplier;
import tenure.v1.Lock.LeaseRequest;
import tenure.v1.Lock.LeaseResponse;

/**
 * Keeps a lease attached to some coordinator. Used on the loop.
 *
 * <p>Only the newest stream carries requests. Older ones that went silent stay open until a newer
 * one is answered: closing one could count as a drop, and if it was only slow, its renewals keep
 * the lease alive meanwhile.
 */
final class Link {
  private static final double MIN_ATTEMPT_MS = 100;
  private static final double FIRST_ATTEMPT_MS = 2_000;
  private static final double MAX_ATTEMPT_MS = 8_000;
  private static final double RESTATING_MS_PER_REQUEST = 0.1;
  private static final double CROWDED_CONNECT_MS = 3_000;
  private static final int MAX_UNANSWERED_ATTEMPTS = 4;
  private static final double FIRST_BACKOFF_MS = 20;
  private static final double MAX_BACKOFF_MS = 2_000;
  private static final double MAX_BACKOFF_WITH_LEASE_MS = 200;
  // A coordinator that answers will grant as soon as Redis is back.
  private static final double MAX_BACKOFF_WITHOUT_REDIS_MS = 400;

  /**
   * A JVM's first connection loads gRPC, and its first with TLS loads that: seconds, if CPU is
   * short.
   */
  private static final double COLD_ATTEMPT_MS = 6_000;

  /** Why no stream is ready, if one has failed since the last was. */
  volatile TenureException trouble;

  private final Loop loop;
  private final Transport transport;
  private final DoubleSupplier random;
  private final Lease lease;
  private final List<LeaseStream> older = new ArrayList<>();
  private final Alarm retryAlarm;
  private final Alarm lookupAlarm;
  private final Alarm stallAlarm;
  private LeaseStream current;

  /** A connection that has just shown that it works, for the next stream. */
  private Endpoint spare;

  /** The attempt that took the spare with no lease to renew. A balancer may have forgotten it. */
  private LeaseStream onIdleConnection;

  private boolean awaitsStoreCheck;
  private final Turns turns = new Turns();
  private int lastNumber;
  private Round round = new Round();

  /** How many have failed since a stream was last ready. */
  private int rounds;

  private int lookups;
  private Double silentSince;
  private TenureException stallError;
  private CompletableFuture<Void> closing = CompletableFuture.completedFuture(null);
  private boolean closed;

  Link(Loop loop, Transport transport, DoubleSupplier random, Lease lease) {
    this.loop = loop;
    this.transport = transport;
    this.random = random;
    this.lease = lease;
    retryAlarm = new Alarm(loop, this::attempt);
    lookupAlarm = new Alarm(loop, this::open);
    stallAlarm = new Alarm(loop, () -> lease.failed(stallError));
  }

  boolean ready() {
    return current != null && current.opened;
  }

  void wake() {
    if (current == null && !retryAlarm.isSet() && !lookupAlarm.isSet() && !awaitsStoreCheck)
      attempt();
  }

  /** Nothing is wanted. An open stream stays, for the next request. */
  void idle() {
    if (ready()) current.idle = true;
  }

  /** Gives up an idle stream, and keeps its connection for the next. */
  void abandon() {
    if (current == null || !current.idle) return;
    keepSpare(current.endpoint);
    lapse();
  }

  void send(LeaseRequest frame) {
    current.send(frame);
  }

  /** Renews the lease now. If no stream is ready, the next one's open does. */
  void keepAlive() {
    if (ready()) current.keepAlive();
  }

  /** Whether every address has been tried in vain since a stream was last ready. */
  boolean isDown() {
    return rounds > 0;
  }

  /** Has the coordinator restate the lease, on a new stream. */
  void resume() {
    if (!ready()) return;
    older.add(current);
    open();
  }

  /** Ends the lease, and all attempts. */
  void rest() {
    retryAlarm.cancel();
    lookupAlarm.cancel();
    awaitsStoreCheck = false;
    var last = current;
    older.forEach(LeaseStream::cancel);
    older.clear();
    current = null;
    forgetFailures();
    if (last == null) return;
    // An attempt has the lease's last word only if it gets through, which is not worth waiting for.
    var agreed = last.opened ? last.close() : CompletableFuture.completedFuture(false);
    closing =
        CompletableFuture.allOf(
            closing,
            agreed.thenAccept(
                reusable -> {
                  if (reusable && !closed) keepSpare(last.endpoint);
                  last.cancel();
                }));
  }

  CompletableFuture<Void> close() {
    closed = true;
    rest();
    keepSpare(null);
    return closing;
  }

  /**
   * {@code renewedAt} is when the message that this frame answers with a renewal was sent, or null.
   */
  void frame(LeaseStream stream, LeaseResponse frame, Moment renewedAt) {
    if (frame.hasOpened()) {
      transport.markWarm();
      // Redis now ignores these, so closing them is no drop.
      for (var each : List.copyOf(older)) if (each.number < stream.number) forget(each);
      if (stream == current) {
        forgetFailures();
        keepSpare(null);
      }
    }
    // If new connections fail while this one works, its coordinator would renew a lease that nobody
    // can use.
    if (stream != current) keepSpare(stream.endpoint);
    lease.frame(frame, renewedAt, stream == current);
  }

  /** An answer is overdue. The stream stays open, and may yet answer. */
  void silent(LeaseStream stream, TenureException error, double silentMs) {
    if (stream != current) return;
    if (stream.idle && !lease.wanted()) {
      lapse();
      return;
    }
    if (silentSince == null) silentSince = loop.monotonicMs() - silentMs;
    older.add(stream);
    var unanswered = older.stream().filter(each -> !each.opened).toList();
    if (unanswered.size() > MAX_UNANSWERED_ATTEMPTS) forget(unanswered.get(0));
    retry(stream, error, true);
  }

  void ended(LeaseStream stream, TenureException error) {
    if (stream == current && stream.idle) {
      // An expiry comes of a pause of this process, and says nothing against the connection.
      if (error.reason() == Reason.LEASE_EXPIRED) keepSpare(stream.endpoint);
      lapse();
      return;
    }
    forget(stream);
    if (stream.opened
        && (error.reason() == Reason.UNREACHABLE || error.reason() == Reason.STREAM_DROPPED))
      lease.broke();
    if (stream != current) return;
    if (stream == onIdleConnection && !stream.opened && error.reason() == Reason.UNREACHABLE) {
      // That says nothing of the coordinator, so it is no outage and no part of a round.
      current = null;
      attempt();
    } else {
      retry(stream, error, false);
    }
  }

  private void lapse() {
    current.cancel();
    current = null;
    lease.lapsed();
  }

  private void forgetFailures() {
    trouble = null;
    round = new Round();
    rounds = 0;
    silentSince = null;
    stallAlarm.cancel();
  }

  private void forget(LeaseStream stream) {
    older.remove(stream);
    stream.cancel();
  }

  private void retry(LeaseStream stream, TenureException error, boolean silent) {
    current = null;
    trouble = error;
    var addresses = transport.addresses();
    // The first request on an idle stream counts as an attempt.
    boolean interrupted = stream.opened && !stream.idle;
    boolean roundOver =
        !interrupted && round.fail(stream.endpoint.address, error, silent, addresses.current);
    if (roundOver) rounds++;
    retryAlarm.set(roundOver ? backoffMs(error) : 0);
    if (interrupted) lease.interrupted(error);
    else if (roundOver) endRound();
    // Or each further IP of a name would add to the overrun of a timed wait.
    else if (silent && round.failures >= addresses.given.size()) lease.unanswered(error);
  }

  private void endRound() {
    var ended = round;
    round = new Round();
    trouble = ended.error;
    stallAlarm.cancel();
    double leftMs =
        ended.mayBeStall() ? silentSince + Round.stallLimitMs(lease.ttl()) - loop.monotonicMs() : 0;
    if (leftMs > 0) {
      stallError = ended.error;
      stallAlarm.set(leftMs);
      lease.unanswered(ended.error);
    } else {
      lease.failed(ended.error);
    }
  }

  private void attempt() {
    if (round.failures > 0) {
      lookUpAndOpen();
      return;
    }
    awaitsStoreCheck = true;
    transport.checkStore(
        () -> {
          if (!awaitsStoreCheck) return;
          awaitsStoreCheck = false;
          lookUpAndOpen();
        });
  }

  /** Each round looks the names up first, but a lease cannot wait long for that. */
  private void lookUpAndOpen() {
    if (!transport.addresses().hasNames() || round.lookedUp || (spare != null && trouble == null)) {
      open();
      return;
    }
    round.lookedUp = true;
    double remainingMs = lease.deadline.remainingMs();
    lookupAlarm.set(remainingMs > 0 ? remainingMs / 10 : AddressBook.MAX_LOOKUP_WAIT_MS);
    int number = ++lookups;
    transport
        .addresses()
        .lookUp(
            () -> {
              if (number == lookups && lookupAlarm.isSet()) open();
            });
  }

  private void open() {
    lookupAlarm.cancel();
    var endpoint = spare != null ? spare : nextEndpoint();
    var open = lease.describe(++lastNumber);
    // A large lease takes a while to restate, and a second attempt would only queue behind the
    // first.
    current =
        new LeaseStream(
            endpoint,
            open,
            patienceMs() + open.getRequestsCount() * RESTATING_MS_PER_REQUEST,
            this);
    onIdleConnection = spare != null && older.isEmpty() ? current : null;
    keepSpare(null);
  }

  /**
   * When a coordinator dies, its whole crowd arrives at the next one, and a second connection each
   * would swamp that. A lone address may be a balancer, where a new connection is the only way to
   * another coordinator.
   */
  private Endpoint nextEndpoint() {
    var addresses = transport.addresses().current;
    String address = turns.next(addresses);
    Endpoint last = null;
    for (var stream : older)
      if (!stream.opened && stream.endpoint.address.equals(address)) last = stream.endpoint;
    boolean reuse =
        last != null
            && addresses.size() > 1
            && loop.monotonicMs() - last.dialledAt < CROWDED_CONNECT_MS;
    return reuse ? last : transport.dial(address);
  }

  private void keepSpare(Endpoint endpoint) {
    if (endpoint == spare) return;
    if (endpoint != null) endpoint.join(this);
    if (spare != null) spare.leave(this);
    spare = endpoint;
  }

  /**
   * While the lease lasts there must be time to try the others. It grows, or a slow coordinator
   * never gets to answer.
   */
  private double patienceMs() {
    double remainingMs = lease.deadline.remainingMs();
    double growth = Math.pow(1.5, rounds);
    if (!transport.isWarm()) return Math.min(COLD_ATTEMPT_MS * growth, MAX_ATTEMPT_MS);
    if (remainingMs == 0) return Math.min(FIRST_ATTEMPT_MS * growth, MAX_ATTEMPT_MS);
    double shareMs = remainingMs * (triesSurvivor() ? 2 : 1) / 3;
    return Math.min(Math.max(shareMs, MIN_ATTEMPT_MS) * growth, LeaseStream.MAX_PATIENCE_MS);
  }

  /** The only other address has just failed, and this one may be busy with all of its clients. */
  private boolean triesSurvivor() {
    boolean firstAttempt = trouble != null && rounds == 0 && round.failures == 0;
    return firstAttempt && transport.addresses().current.size() == 2;
  }

  private double backoffMs(TenureException error) {
    double remainingMs = lease.deadline.remainingMs();
    double unhurried =
        error.reason() == Reason.STORE_UNAVAILABLE ? MAX_BACKOFF_WITHOUT_REDIS_MS : MAX_BACKOFF_MS;
    double longest =
        remainingMs > 0 ? Math.min(remainingMs / 4 + 5, MAX_BACKOFF_WITH_LEASE_MS) : unhurried;
    double jittered =
        Math.min(FIRST_BACKOFF_MS * Math.pow(2, rounds), longest) * (1 + random.getAsDouble()) / 2;
    // A recovery says when to ask again, which can be long before it must end.
    if (error instanceof UnavailableException outage && error.reason() == Reason.RECOVERING)
      return outage.retryAfter().toMillis() + jittered / 4;
    return jittered;
  }
}
