package tenure;

import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.DoubleSupplier;
import java.util.stream.Collectors;
import tenure.Request.State;
import tenure.v1.Lock.LeaseRequest;
import tenure.v1.Lock.LeaseResponse;

/**
 * All that one client holds and awaits: the truth that each new stream restates. Used on the loop.
 */
final class Lease {
  /**
   * How long an idle lease is kept for the next request. At the default TTL, the keepalives of this
   * long cost about as much as closing the lease and opening it again.
   */
  private static final double LINGER_MS = 10_000;

  /** A resume that is under way may still get through, and a recovery waits to hear of it. */
  private static final double UNATTACHED_LINGER_MS = 250;

  final Loop loop;
  final Deadline deadline;
  final Link link;
  final Pulse pulse;
  final Confirmations confirmations;

  /** Completes with null once a coordinator has opened the lease, or with why none did. */
  final CompletableFuture<TenureException> firstAnswer = new CompletableFuture<>();

  volatile TenureClient.Terms terms;
  volatile boolean closed;
  private final Map<Integer, Request> requests = new LinkedHashMap<>();
  private final LeaseRequest.Open identity;
  private final Duration wantedTtl;
  private final Outbox outbox;
  private final Events events;
  private final Alarm lingerAlarm;
  private int lastId;

  /** Null until a wait times out, and again when the grants change: a crowd shares one search. */
  private Set<String> heldNames;

  /** {@code random} gives numbers from 0 up to 1. */
  Lease(Loop loop, Transport transport, DoubleSupplier random, ClientBuilder settings) {
    this.loop = loop;
    deadline = new Deadline(loop, this::expire);
    lingerAlarm = new Alarm(loop, this::endLinger);
    link = new Link(loop, transport, random, this);
    pulse = new Pulse(loop, link::keepAlive);
    confirmations = new Confirmations(pulse, link);
    outbox = new Outbox(loop, link);
    events = new Events(settings);
    identity = Identity.of(settings);
    wantedTtl = settings.ttl;
  }

  /** The TTL in force, or else the one asked for, or null. */
  Duration ttl() {
    return terms == null ? wantedTtl : terms.ttl();
  }

  void submit(Request request) {
    if (closed) {
      request.refused(new ClientClosedException());
      return;
    }
    abandonIfStale();
    do lastId++;
    while (lastId == 0 || requests.containsKey(lastId));
    request.id = lastId;
    requests.put(lastId, request);
    request.startWait();
    outbox.acquire(request);
    link.wake();
    pulse.start();
  }

  boolean wanted() {
    return !requests.isEmpty();
  }

  boolean holdsAny(List<String> names) {
    if (heldNames == null) {
      var held = requests.values().stream().filter(each -> each.state == State.HELD);
      heldNames = held.flatMap(each -> each.names.stream()).collect(Collectors.toSet());
    }
    return names.stream().anyMatch(heldNames::contains);
  }

  /** Ends every wait, and tells every holder that it has this long to stop. Returns the holders. */
  List<Request> drain(double timeoutMs) {
    closed = true;
    lingerAlarm.cancel();
    var until = loop.now().plus(timeoutMs);
    for (var request : all()) {
      if (request.waiting()) request.giveUp(new ClientClosedException());
      if (request.state == State.HELD) request.grant.cutOff(until, "the client was closed");
    }
    return all().stream().filter(request -> request.state == State.HELD).toList();
  }

  /** Ends a lease that has been drained. */
  CompletableFuture<Void> close() {
    deadline.clear();
    pulse.stop();
    return link.close().thenRun(this::forgetReleases);
  }

  void withdraw(Request request) {
    // With no lease left, and no stream that could renew it, there is nothing to tell anyone.
    boolean unknown =
        request.state == State.UNSENT || (link.trouble != null && deadline.remainingMs() == 0);
    if (request.state == State.HELD) heldNames = null;
    request.state = State.RELEASING;
    request.withdrawn.complete(null);
    if (unknown) forget(request);
    else outbox.release(request.id);
  }

  LeaseRequest.Open describe(int stream) {
    var open = identity.toBuilder().setStream(stream);
    int unanswered = 0;
    for (var request : all()) {
      // A grant whose time is up may have passed on, and reclaiming it in a recovery could oust its
      // successor. Leaving it out frees it, so the loss must stand even if the clock is set back.
      if (request.state == State.HELD && request.grant.sureMs() == 0) lose(request, expiryCause());
      if (request.state == State.RELEASING) continue;
      // What the coordinator has accepted is sure to fit in one frame. The rest can follow.
      boolean accepted = request.state == State.QUEUED || request.state == State.HELD;
      if (!accepted) {
        unanswered += request.entries();
        request.state = unanswered > Outbox.FRAME_ENTRIES ? State.UNSENT : State.SENT;
      }
      if (request.state != State.UNSENT) open.addRequests(request.toWire());
    }
    return open.build();
  }

  /**
   * Of a frame that is not {@code current}, only a renewal or a loss counts: a later open may
   * overrule the rest.
   */
  void frame(LeaseResponse frame, Moment renewedAt, boolean current) {
    var before = terms;
    if (frame.hasOpened()) {
      terms =
          new TenureClient.Terms(
              Wire.duration(frame.getOpened().getTtl()),
              Wire.duration(frame.getOpened().getDropGrace()));
      pulse.setTerms(terms);
    }
    // Before the renewal, which must not extend a grant that the same frame says is gone.
    for (var refusal : frame.getRefusedList()) refused(refusal, current);
    for (var revocation : frame.getRevokedList()) revoked(revocation);
    if (renewedAt != null && terms != null)
      renew(renewedAt, before != null && terms.ttl().compareTo(before.ttl()) < 0);
    if (!current || !link.ready()) return;

    for (var queued : frame.getQueuedList()) {
      var request = stillWaiting(queued.getId());
      if (request != null)
        request.queued(
            queued.getPosition(), Wire.duration(queued.getRecovery()), queued.getRecoveryCause());
    }
    if (frame.getGrantedCount() > 0) granted(frame.getGrantedList());
    for (int id : frame.getReleasedList()) forget(requests.get(id));
    if (frame.hasOpened()) catchUp();
  }

  /** The stream ended in a way that the coordinator may take for a drop. */
  void broke() {
    deadline.shorten(Math.min(terms.dropGrace().toMillis() * 2.0 / 3, pulse.vouchedMs()));
  }

  void interrupted(TenureException error) {
    for (var request : all()) if (request.waiting() && request.overdue) request.giveUp(error);
    restIfIdle();
    events.disconnected(error);
  }

  /** An idle stream is gone, which is no outage. */
  void lapsed() {
    rest();
    if (wanted()) link.wake();
  }

  /** Nobody has answered for a round, but it may be too soon to say that nobody will. */
  void unanswered(TenureException error) {
    for (var request : all()) {
      if (request.state == State.RELEASING) request.released.complete(null);
      else if (request.waiting() && request.overdue) request.giveUp(error);
    }
    if (deadline.remainingMs() == 0) forgetReleases();
    confirmations.giveUp();
  }

  /** Every address has been tried in vain. The link goes on trying until told to rest. */
  void failed(TenureException error) {
    for (var request : all())
      if (request.waiting() && (request.isTry() || !(error instanceof UnavailableException)))
        request.giveUp(error);
    unanswered(error);
    restIfIdle();
    events.disconnected(error);
    firstAnswer.complete(error);
  }

  /** Safe on any thread. */
  String expiryCause() {
    var trouble = link.trouble;
    return "its lease could not be renewed in time"
        + (trouble == null ? "" : " (" + trouble.getMessage() + ")");
  }

  private void renew(Moment sentAt, boolean ttlShrank) {
    deadline.renew(sentAt, terms.ttl().toMillis());
    if (ttlShrank) {
      var end = Deadline.end(sentAt, terms.ttl().toMillis());
      deadline.cut(end);
      for (var request : all()) if (request.state == State.HELD) request.grant.capCutoff(end);
    }
    // After the deadline has moved, since this wakes its readers.
    pulse.renewed(sentAt);
    confirmations.renewed();
  }

  private void granted(List<LeaseResponse.Granted> grants) {
    // A grant that arrives late or in doubt may be someone else's by now. A resume tells.
    if (!deadline.check() || pulse.inDoubt()) {
      link.resume();
      return;
    }
    heldNames = null;
    for (var grant : grants) {
      var request = stillWaiting(grant.getId());
      if (request != null) request.granted(grant.getToken());
    }
  }

  private Request stillWaiting(int id) {
    var request = requests.get(id);
    // An open that was already on its way listed a request that has been given up since.
    if (request == null) outbox.release(id);
    return request != null && request.waiting() ? request : null;
  }

  private void refused(LeaseResponse.Refused refusal, boolean current) {
    var request = requests.get(refusal.getId());
    if (request == null) return;
    var reason = Reason.named(refusal.getReason().name().replace("ERROR_REASON_", ""));
    if (request.state == State.HELD && reason == Reason.LOCK_LOST)
      lose(request, refusal.getMessage());
    if (!current || !request.waiting()) return;
    request.refused(
        TenureException.of(
            reason,
            request + ": " + refusal.getMessage(),
            refusal.hasRetryAfter() ? Wire.duration(refusal.getRetryAfter()) : null));
    forget(request);
  }

  private void revoked(LeaseResponse.Revoked revocation) {
    var request = requests.get(revocation.getId());
    if (request == null) return;
    if (request.waiting()) request.giveUp(request.loss(revocation.getMessage()));
    else if (request.state == State.HELD) request.grant.markRevoked(revocation.getMessage());
  }

  /**
   * Sends what happened while the open was on its way. A release that the open already made is
   * harmless.
   */
  private void catchUp() {
    for (var request : requests.values()) {
      if (request.state == State.UNSENT) outbox.acquire(request);
      if (request.state == State.RELEASING) outbox.release(request.id);
    }
    lingerIfIdle();
    events.connected();
    firstAnswer.complete(null);
  }

  private void expire() {
    String cause = expiryCause();
    if (!link.ready()) forgetReleases();
    for (var request : all()) if (request.state == State.HELD) lose(request, cause);
  }

  private void lose(Request request, String cause) {
    request.grant.markLost(cause);
    // Redis may still have the grant, and would keep it for as long as the lease is renewed.
    request.abandon();
  }

  private void forgetReleases() {
    for (var request : all()) if (request.state == State.RELEASING) forget(request);
  }

  private void forget(Request request) {
    if (request == null) return;
    request.state = State.RELEASING;
    requests.remove(request.id);
    request.withdrawn.complete(null);
    request.released.complete(null);
    lingerIfIdle();
  }

  private void lingerIfIdle() {
    if (wanted() || closed) return;
    link.idle();
    lingerAlarm.set(link.ready() ? LINGER_MS : UNATTACHED_LINGER_MS);
  }

  private void endLinger() {
    abandonIfStale();
    restIfIdle();
  }

  /**
   * After a pause of this process an idle lease may be gone, and an open is the quickest way to a
   * grant that counts.
   */
  private void abandonIfStale() {
    if (!wanted() && (deadline.remainingMs() == 0 || pulse.inDoubt())) link.abandon();
  }

  private void restIfIdle() {
    if (!wanted()) rest();
  }

  private void rest() {
    deadline.clear();
    pulse.stop();
    confirmations.giveUp();
    link.rest();
  }

  private List<Request> all() {
    return List.copyOf(requests.values());
  }
}
