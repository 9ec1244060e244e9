package tenure;

import java.util.ArrayList;
import java.util.List;
import tenure.v1.Lock.LeaseRequest;

/** Gathers what all threads have asked for since the loop's last turn into shared frames. */
final class Outbox {
  /**
   * Keeps a frame within a quarter of the lowest size limit, and lets the coordinator start early.
   * An entry is a release, a name, or as much of a value as the longest name.
   */
  static final int FRAME_ENTRIES = 128;

  private final Loop loop;
  private final Link link;
  private final List<Request> acquires = new ArrayList<>();
  private final List<Integer> releases = new ArrayList<>();
  private LeaseRequest.Builder frame = LeaseRequest.newBuilder();
  private int entries;

  Outbox(Loop loop, Link link) {
    this.loop = loop;
    this.link = link;
  }

  void acquire(Request request) {
    schedule();
    acquires.add(request);
  }

  void release(int id) {
    schedule();
    releases.add(id);
  }

  private void schedule() {
    if (acquires.isEmpty() && releases.isEmpty()) loop.post(this::flush);
  }

  private void flush() {
    // The next stream's open, and what follows its answer, make up for anything not sent here.
    if (link.ready()) {
      // Releases go first, so that a try which follows one finds the lock free.
      for (int id : releases) {
        frame.addReleases(id);
        entries++;
        sendIfItHas(FRAME_ENTRIES);
      }
      for (var request : acquires) {
        if (request.state != Request.State.UNSENT) continue;
        request.state = Request.State.SENT;
        frame.addAcquires(request.toWire());
        entries += request.entries();
        sendIfItHas(FRAME_ENTRIES);
      }
      sendIfItHas(1);
    }
    acquires.clear();
    releases.clear();
  }

  private void sendIfItHas(int least) {
    if (entries < least) return;
    link.send(frame.build());
    frame = LeaseRequest.newBuilder();
    entries = 0;
  }
}
