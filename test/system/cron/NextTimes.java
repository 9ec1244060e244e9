import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.text.ParseException;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Date;
import java.util.TimeZone;
import java.util.function.UnaryOperator;

/** Answers each line of "from,count,expression" with a JSON array of times, or null if it is not valid. */
public class NextTimes {
  public static void main(String[] args) throws Exception {
    var input = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = input.readLine()) != null; ) {
      var parts = line.split(",", 3);
      UnaryOperator<Long> next;
      try {
        next = args[0].equals("spring") ? spring(parts[2]) : quartz(parts[2]);
      } catch (IllegalArgumentException | ParseException refused) {
        System.out.println("null");
        continue;
      }
      var times = new ArrayList<Long>();
      Long time = Long.valueOf(parts[0]);
      while (times.size() < Integer.parseInt(parts[1]) && (time = next.apply(time)) != null) times.add(time);
      System.out.println(times);
    }
  }

  static UnaryOperator<Long> spring(String text) {
    var expression = org.springframework.scheduling.support.CronExpression.parse(text);
    return time -> {
      var next = expression.next(Instant.ofEpochMilli(time).atZone(ZoneOffset.UTC));
      return next == null ? null : next.toInstant().toEpochMilli();
    };
  }

  static UnaryOperator<Long> quartz(String text) throws ParseException {
    var expression = new org.quartz.CronExpression(text);
    expression.setTimeZone(TimeZone.getTimeZone("UTC"));
    return time -> {
      var next = expression.getNextValidTimeAfter(new Date(time));
      return next == null ? null : next.getTime();
    };
  }
}
