package tenure;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** What differs between the databases that the guard supports. */
enum Dialect {
  POSTGRES("postgres", "\""),
  MYSQL("mysql", "`");

  private static final int MYSQL_DEADLOCK = 1213;

  private final String folder;
  private final String quote;
  private final Map<String, String> statements = new ConcurrentHashMap<>();

  Dialect(String folder, String quote) {
    this.folder = folder;
    this.quote = quote;
  }

  static Dialect of(Connection connection) throws SQLException {
    String product = connection.getMetaData().getDatabaseProductName();
    return switch (product) {
      case "PostgreSQL" -> POSTGRES;
      case "MySQL", "MariaDB" -> MYSQL;
      default ->
          throw new InvalidArgumentException(
              "the guard needs PostgreSQL, MySQL or MariaDB, not " + product);
    };
  }

  /** A deadlock, or a serialization failure. */
  static boolean lostRace(SQLException error) {
    return error.getErrorCode() == MYSQL_DEADLOCK
        || (error.getErrorCode() == 0
            && Arrays.asList("40001", "40P01").contains(error.getSQLState()));
  }

  String quote(String identifier) {
    return quote
        + Checks.text("the name of a table or a column", identifier, 1, 256)
            .replace(quote, quote + quote)
        + quote;
  }

  /** The statements are files, so that every language runs the same ones. */
  String statement(String name) {
    return statements.computeIfAbsent(name, this::read);
  }

  private String read(String name) {
    try (var file = Dialect.class.getResourceAsStream("fence/" + folder + "/" + name + ".sql")) {
      // Each statement uses its parameters once, and in order.
      return new String(file.readAllBytes(), StandardCharsets.UTF_8)
          .replaceAll("(?m)^--.*\\R", "")
          .replaceAll("\\$\\d", "?");
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }
}
