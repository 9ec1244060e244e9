package tenure;

import java.time.Duration;

/**
 * A request's place in a queue.
 *
 * @param position 1 is next in line
 * @param recovery how long until grants resume, or zero outside a recovery
 */
public record QueueStatus(int position, Duration recovery) {}
