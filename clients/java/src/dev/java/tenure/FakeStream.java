package tenure;

import io.grpc.ClientCall;
import io.grpc.Metadata;
import io.grpc.Status;
import java.util.ArrayList;
import java.util.List;
import tenure.v1.Lock.LeaseRequest;
import tenure.v1.Lock.LeaseResponse;

/** A {@code Lease} call whose coordinator is the test. */
final class FakeStream extends ClientCall<LeaseRequest, LeaseResponse> {
  final String address;
  LeaseRequest.Open open;
  boolean cancelled;
  private final Loop loop;
  private final List<LeaseRequest> sent = new ArrayList<>();
  private Listener<LeaseResponse> listener;
  private boolean ended;
  private boolean renews;
  private int lastKeepAlive;
  private int lastRenewed;

  FakeStream(Loop loop, String address) {
    this.loop = loop;
    this.address = address;
  }

  int lastKeepAlive() {
    return lastKeepAlive;
  }

  /** The frames after the open, since this was last called. */
  List<LeaseRequest> takeSent() {
    var frames = List.copyOf(sent);
    sent.clear();
    return frames;
  }

  void say(LeaseResponse frame) {
    lastRenewed = Math.max(lastRenewed, frame.getRenewed());
    if (!ended) loop.post(() -> listener.onMessage(frame));
  }

  /** While on, each keepalive is answered at once. */
  void renews(boolean on) {
    renews = on;
    renewIfOwed();
  }

  /** With a null reason, it is a break in the network. */
  void end(Reason reason) {
    var trailers = new Metadata();
    if (reason != null) trailers.put(Endpoints.header("tenure-reason"), reason.name());
    end(Status.UNAVAILABLE, trailers);
  }

  @Override
  public void start(Listener<LeaseResponse> listener, Metadata headers) {
    this.listener = listener;
  }

  @Override
  public void request(int count) {}

  @Override
  public void sendMessage(LeaseRequest frame) {
    if (cancelled) throw new AssertionError("a frame was sent on a cancelled stream");
    if (frame.hasOpen()) open = frame.getOpen();
    else sent.add(frame);
    lastKeepAlive = Math.max(lastKeepAlive, frame.getKeepAlive());
    renewIfOwed();
    if (frame.getClose()) end(Status.OK, new Metadata());
  }

  @Override
  public void cancel(String message, Throwable cause) {
    cancelled = true;
    end(Status.CANCELLED, new Metadata());
  }

  @Override
  public void halfClose() {
    throw new AssertionError("a coordinator takes a half-close for a drop");
  }

  private void renewIfOwed() {
    if (renews && lastRenewed < lastKeepAlive)
      say(LeaseResponse.newBuilder().setRenewed(lastKeepAlive).build());
  }

  private void end(Status status, Metadata trailers) {
    if (!ended) loop.post(() -> listener.onClose(status, trailers));
    ended = true;
  }
}
