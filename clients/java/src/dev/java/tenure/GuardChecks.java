package tenure;

import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import javax.sql.DataSource;
import org.junit.jupiter.api.function.Executable;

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
      anOpenTransactionIsLeftAlone(connection);
      System.out.println("entries: " + entries(connection));
      whatTheSourceSetUpHolds(connection);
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
    assertThrows(
        CompletionException.class,
        () ->
            Fence.fenced(database, lock, tx -> CompletableFuture.runAsync(() -> addThenFail(tx))));
    var leaked = Fence.fenced(database, lock, tx -> tx);
    assertThrows(SQLException.class, () -> run(leaked, ADD));
  }

  private static void addThenFail(Connection transaction) {
    assertDoesNotThrow(() -> run(transaction, ADD));
    throw new IllegalStateException("this must roll the entry back");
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

  private static void anOpenTransactionIsLeftAlone(Connection connection) throws SQLException {
    var aware = lending(connection);
    int before = entries(connection);
    run(connection, ADD);
    for (Executable call :
        List.<Executable>of(
            () -> Fence.fenced(aware, Fenceable.of("a", 6), tx -> null),
            () -> Fence.fenced(aware, Fenceable.of("a", 4), tx -> null),
            () -> Fence.install(aware),
            () -> Fence.prune(aware, Duration.ofHours(1)))) {
      assertThrows(InvalidArgumentException.class, call);
      assertEquals(before + 1, entries(connection));
    }
    connection.rollback();

    // Auto-commit being off is no reason to refuse.
    connection.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE);
    assertEquals(0, Fence.prune(aware, Duration.ofHours(1)));
    assertEquals(before, (int) Fence.fenced(aware, Fenceable.of("a", 6), GuardChecks::entries));
  }

  private static void whatTheSourceSetUpHolds(Connection connection) throws SQLException {
    var source = lending(connection);
    connection.rollback();
    connection.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
    if (Dialect.of(connection) == Dialect.MYSQL) {
      run(connection, "SET SESSION TRANSACTION READ ONLY");
      var refusal =
          assertThrows(
              SQLException.class, () -> Fence.fenced(source, Fenceable.of("a", 6), tx -> null));
      assertEquals("25006", refusal.getSQLState());
      return;
    }
    run(connection, "CREATE SCHEMA tenant");
    connection.commit();
    run(connection, "SET LOCAL search_path = tenant");
    Fence.install(source);
    run(connection, "SET LOCAL search_path = tenant");
    Fence.fenced(source, Fenceable.of("a", 9), tx -> null);
    Fence.fenced(source, Fenceable.of("a", 7), tx -> null);
    run(connection, "SET LOCAL search_path = tenant");
    assertThrows(
        StaleTokenException.class, () -> Fence.fenced(source, Fenceable.of("a", 8), tx -> null));
  }

  private static int entries(Connection connection) throws SQLException {
    try (var statement = connection.createStatement()) {
      var rows = statement.executeQuery("SELECT count(*) FROM entries");
      rows.next();
      return rows.getInt(1);
    }
  }

  /** Lends one connection whatever its state, as a transaction-aware source does. */
  private static DataSource lending(Connection connection) {
    var kept =
        proxy(
            Connection.class,
            (self, method, args) ->
                method.getName().equals("close") ? null : method.invoke(connection, args));
    return proxy(
        DataSource.class,
        (self, method, args) ->
            method.getName().equals("getConnection") ? kept : method.invoke(connection, args));
  }

  private static <T> T proxy(Class<T> type, InvocationHandler handler) {
    return type.cast(
        Proxy.newProxyInstance(GuardChecks.class.getClassLoader(), new Class<?>[] {type}, handler));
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
