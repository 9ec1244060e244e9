package tenure;

import io.grpc.CallOptions;
import io.grpc.ClientCall;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import tenure.v1.Lock.LeaseRequest;
import tenure.v1.Lock.LeaseResponse;
import tenure.v1.LockServiceGrpc;

/**
 * One {@code Lease} call. It sends its own keepalives, and notices when answers stop. Used on the
 * loop.
 */
final class LeaseStream {
  static final double MAX_PATIENCE_MS = 1_500;
  private static final double MIN_PATIENCE_MS = 150;

  /** Silence is counted in steps, so that a pause of this process uses up only one of them. */
  private static final int PATIENCE_STEPS = 3;

  final int number;
  final Endpoint endpoint;
  boolean opened;

  /** It has answered no request since the lease was last idle, so its failure is no news. */
  boolean idle;

  private final ClientCall<LeaseRequest, LeaseResponse> call;
  private final Moment openSentAt;
  private final NavigableMap<Integer, Moment> unanswered = new TreeMap<>();
  private final Alarm keepAliveAlarm;
  private final Alarm silenceAlarm;
  private final CompletableFuture<Boolean> endedWell = new CompletableFuture<>();

  /** Null once the stream has ended, or been given up. */
  private Link link;

  private double intervalMs;
  private double patienceMs;
  private int keepAlives;
  private int silentSteps;
  private int answersOwed = 1;

  LeaseStream(Endpoint endpoint, LeaseRequest.Open open, double patienceMs, Link link) {
    this.number = open.getStream();
    this.endpoint = endpoint;
    this.patienceMs = patienceMs;
    this.link = link;
    openSentAt = endpoint.loop.now();
    keepAliveAlarm = new Alarm(endpoint.loop, this::keepAlive);
    silenceAlarm = new Alarm(endpoint.loop, this::countSilence);
    endpoint.join(this);
    call =
        endpoint.start(
            LockServiceGrpc.getLeaseMethod(), CallOptions.DEFAULT, this::receive, this::ended);
    call.request(Integer.MAX_VALUE);
    call.sendMessage(LeaseRequest.newBuilder().setOpen(open).build());
    restartSilence();
  }

  void send(LeaseRequest frame) {
    if (!awaitsAnswer()) restartSilence();
    answersOwed += frame.getAcquiresCount() + frame.getReleasesCount();
    call.sendMessage(frame);
  }

  /**
   * Ends the lease. Completes with whether the coordinator agreed, so that the connection is fit
   * for reuse.
   */
  CompletableFuture<Boolean> close() {
    detach();
    call.sendMessage(LeaseRequest.newBuilder().setClose(true).build());
    var limit = new Alarm(endpoint.loop, () -> endedWell.complete(false));
    limit.set(MAX_PATIENCE_MS);
    return endedWell.whenComplete((well, error) -> limit.cancel());
  }

  void cancel() {
    detach();
    call.cancel("the lease has left this stream", null);
    endpoint.leave(this);
  }

  private void receive(LeaseResponse frame) {
    if (link == null) return;
    var renewedAt = unanswered.get(frame.getRenewed());
    if (frame.getRenewed() > 0) unanswered.headMap(frame.getRenewed(), true).clear();
    int answers =
        frame.getQueuedCount()
            + frame.getGrantedCount()
            + frame.getRefusedCount()
            + frame.getReleasedCount();
    if (answers > 0) idle = false;
    answersOwed =
        frame.hasOpened() || frame.getRenewed() > 0 ? 0 : Math.max(0, answersOwed - answers);
    if (frame.hasOpened()) {
      renewedAt = openSentAt;
      opened = true;
      intervalMs = Wire.ms(frame.getOpened().getKeepAliveInterval());
      patienceMs = Math.min(Math.max(intervalMs / 2, MIN_PATIENCE_MS), MAX_PATIENCE_MS);
      // The first one confirms the resume.
      keepAlive();
    }
    restartSilence();
    link.frame(this, frame, renewedAt);
  }

  private void ended(TenureException error) {
    var listener = link;
    detach();
    endedWell.complete(error == null);
    if (listener != null)
      listener.ended(this, error == null ? endpoint.unreachable("the stream ended") : error);
  }

  void keepAlive() {
    var sentAt = endpoint.loop.now();
    send(LeaseRequest.newBuilder().setKeepAlive(++keepAlives).build());
    unanswered.put(keepAlives, sentAt);
    keepAliveAlarm.set(intervalMs);
  }

  private boolean awaitsAnswer() {
    return answersOwed > 0 || !unanswered.isEmpty();
  }

  private void countSilence() {
    if (!awaitsAnswer()) return;
    if (++silentSteps < PATIENCE_STEPS) silenceAlarm.set(patienceMs / PATIENCE_STEPS);
    else
      link.silent(
          this, endpoint.unreachable("no answer in " + Math.round(patienceMs) + " ms"), patienceMs);
  }

  private void restartSilence() {
    silentSteps = 0;
    silenceAlarm.set(patienceMs / PATIENCE_STEPS);
  }

  private void detach() {
    link = null;
    keepAliveAlarm.cancel();
    silenceAlarm.cancel();
  }
}
