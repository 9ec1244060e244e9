package tenure;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.concurrent.CompletionException;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** What the traces cannot say, on a stepped clock: a user's thread that runs beside the loop. */
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class LeaseTest {
  private static final long HOUR_MS = 3_600_000;
  private final Replayer client = new Replayer();
  private final SteppedLoop loop = client.loop;

  @BeforeEach
  void holdTwoLocks() {
    client.play(
        """
        acquire A x
        acquire B y
        s1 says opened ttl=30000 grace=1000 granted=A:7
        s1 says renewed granted=B:8
        """);
  }

  @AfterEach
  void endCalls() {
    client.close();
  }

  private void assertCloseThrowsTheLoss(String name) {
    var closing = loop.call(Executors.callable(client.grant(name)::close)).outcome;
    client.play("advance 0\nexpect s1 sent release " + name + "\ns1 says released=" + name);
    var error = assertThrows(CompletionException.class, () -> closing.getNow(null));
    assertInstanceOf(LockLostException.class, error.getCause());
  }

  @Test
  void aDoubtCostsALockOnlyIfItIsReadAndDoesNotEnd() {
    loop.starve(900);
    var read = loop.call(client.grant("A")::isHeld).outcome;
    loop.starve(900);
    assertFalse(read.isDone());
    loop.starve(200);
    assertEquals(false, read.getNow(null));
    client.play(
        """
        s1 renews on
        advance 1000
        expect B held
        expect A not held
        expect s1 sent no release
        """);
    assertCloseThrowsTheLoss("A");
  }

  @Test
  void aReadInDoubtReturnsWithTheRenewalAndKeepsItsInterrupt() {
    client.play("stall 900\nadvance 0");
    var reader = loop.call(() -> client.grant("A").isHeld() && Thread.interrupted());
    loop.settle();
    reader.interrupt();
    loop.settle();
    assertFalse(reader.outcome.isDone());
    client.play("s1 says renewed");
    assertEquals(true, reader.outcome.getNow(null));
  }

  @Test
  void aWallClockThatJumpsAheadLosesTheLockForGood() {
    loop.suspend(HOUR_MS);
    assertFalse(client.grant("A").isHeld());
    loop.suspend(-HOUR_MS);
    assertFalse(client.grant("A").isHeld());
    assertTrue(client.grant("B").isHeld());
    assertCloseThrowsTheLoss("A");
  }

  @Test
  void aGrantThatAResumeLeavesOutStaysLost() {
    loop.post(
        () -> {
          loop.suspend(HOUR_MS);
          client.lease.link.resume();
          loop.suspend(-HOUR_MS);
        });
    loop.settle();
    client.play("expect s2 opens\nexpect A not held");
  }
}
