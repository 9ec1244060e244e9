package examples;

import java.util.concurrent.TimeUnit;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import tenure.TenureClient;
import tenure.UnavailableException;

/**
 * Requests for one invoice take turns, on whichever server they arrive. Send two at once: {@code
 * curl -X POST localhost:8080/invoices/42/pay}
 */
@SpringBootApplication
public class TakingTurns {
  public static void main(String[] args) {
    SpringApplication.run(TakingTurns.class, args);
  }

  /** One client serves the whole application. Spring closes it at shutdown. */
  @Bean
  TenureClient tenure() throws InterruptedException {
    return TenureClient.connect();
  }

  record Payment(long token, long startedAt, long endedAt) {}

  @RestController
  static class Invoices {
    private final TenureClient client;

    Invoices(TenureClient client) {
      this.client = client;
    }

    @PostMapping("/invoices/{id}/pay")
    ResponseEntity<Payment> pay(@PathVariable long id) throws InterruptedException {
      var lock = client.reentrantLock("invoice/" + id);
      if (!lock.tryLock(10, TimeUnit.SECONDS)) return ResponseEntity.status(409).build();
      try {
        long startedAt = System.currentTimeMillis();
        Thread.sleep(500); // The work.
        return ResponseEntity.ok(new Payment(lock.token(), startedAt, System.currentTimeMillis()));
      } finally {
        lock.unlock();
      }
    }

    @ExceptionHandler(UnavailableException.class)
    ResponseEntity<Void> unavailable(UnavailableException error) {
      return ResponseEntity.status(503)
          .header("Retry-After", Long.toString(Math.max(1, error.retryAfter().toSeconds())))
          .build();
    }
  }
}
