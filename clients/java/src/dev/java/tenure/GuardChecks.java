package tenure;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import javax.sql.DataSource;

/**
 * JDBC's own ways around the guard. test/conformance/examples runs this with each database's URL.
 */
final class GuardChecks {
  private static final String ADD = "INSERT INTO entries VALUES (1)";

  private GuardChecks() {}

  public static void main(String[] args) throws SQLException {
    var database = open(args[0]);
    Fence.install(database);
    try (var connection = database.getConnection()) {
      run(connection, "CREATE TABLE entries (id int)");
      workCannotLeaveItsTransaction(database);
      ownTransactionsAreFenced(connection);
      try (var statement = connection.createStatement()) {
        var rows = statement.executeQuery("SELECT count(*) FROM entries");
        rows.next();
        System.out.println("entries: " + rows.getInt(1));
      }
    }
  }

  private static void workCannotLeaveItsTransaction(DataSource database) throws SQLException {
    var lock = Fenceable.of("a", 5);
    List<Fence.Work<Object, SQLException>> escapes =
        List.of(
            tx -> {
              run(tx, ADD);
              tx.commit();
              return null;
            },
            tx -> {
              tx.setAutoCommit(true);
              return run(tx, ADD);
            },
            tx -> {
              run(tx, "COMMIT");
              return run(tx, ADD);
            });
    for (var escape : escapes)
      assertThrows(SQLException.class, () -> Fence.fenced(database, lock, escape));
    assertThrows(
        InvalidArgumentException.class,
        () ->
            Fence.fenced(
                database, lock, tx -> Fence.fenced(database, lock, inner -> run(inner, ADD))));
    var leaked = Fence.fenced(database, lock, tx -> tx);
    assertThrows(SQLException.class, () -> run(leaked, ADD));
  }

  private static void ownTransactionsAreFenced(Connection connection) throws SQLException {
    assertThrows(
        InvalidArgumentException.class, () -> Fence.fence(connection, Fenceable.of("a", 6)));
    connection.setAutoCommit(false);
    assertEquals(
        5,
        assertThrows(StaleTokenException.class, () -> Fence.fence(connection, Fenceable.of("a", 4)))
            .highest());
    connection.rollback();
    Fence.fence(connection, Fenceable.of("a", 6));
    run(connection, ADD);
    connection.commit();
  }

  private static Object run(Connection connection, String sql) throws SQLException {
    try (var statement = connection.createStatement()) {
      return statement.execute(sql);
    }
  }

  private static DataSource open(String url) throws SQLException {
    if (url.startsWith("jdbc:mariadb")) return new org.mariadb.jdbc.MariaDbDataSource(url);
    var source = new org.postgresql.ds.PGSimpleDataSource();
    source.setUrl(url);
    return source;
  }
}
