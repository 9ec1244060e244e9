package examples;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import tenure.TenureClient;

/**
 * Adds comments to a post, each with the next number. Run many at once. Arguments: JDBC_URL POST
 * COUNT.
 *
 * <p>It needs {@code CREATE TABLE comments (post int, number bigint, body text, PRIMARY KEY (post,
 * number))}.
 */
public final class CommentNumbers {
  private CommentNumbers() {}

  public static void main(String[] args) throws SQLException, InterruptedException {
    int post = Integer.parseInt(args[1]);
    try (var client = TenureClient.connect();
        var database = DriverManager.getConnection(args[0]);
        var insert =
            database.prepareStatement(
                "INSERT INTO comments (post, number, body) VALUES (?, ?, 'Hello')")) {
      var numbers =
          client.sequence("post/" + post + "/comments", () -> highestNumber(database, post));
      for (int count = 0; count < Integer.parseInt(args[2]); count++) {
        long number = numbers.next();
        insert.setInt(1, post);
        insert.setLong(2, number);
        insert.executeUpdate();
        System.out.println("comment " + number);
      }
    }
  }

  private static long highestNumber(Connection database, int post) throws SQLException {
    System.out.println("seeding from the database");
    try (var query =
        database.prepareStatement("SELECT coalesce(max(number), 0) FROM comments WHERE post = ?")) {
      query.setInt(1, post);
      var rows = query.executeQuery();
      rows.next();
      return rows.getLong(1);
    }
  }
}
