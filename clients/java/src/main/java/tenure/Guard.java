package tenure;

import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;
import java.util.stream.Collectors;

/** The guard's statements, on a connection that is in a transaction. */
final class Guard {
  private static final int NO_SUCH_SAVEPOINT = 1305;
  private static final String ACTIVE_TRANSACTION = "25001";
  private static final String MYSQL_READ_ONLY =
      "SHOW SESSION VARIABLES WHERE Value = 'ON'"
          + " AND Variable_name IN ('tx_read_only', 'transaction_read_only')";

  final Connection connection;
  final Dialect dialect;

  Guard(Connection connection) throws SQLException {
    this.connection = connection;
    dialect = Dialect.of(connection);
  }

  /** The names are sorted, so that two transactions lock their rows in the same order. */
  void present(Fenceable lock, FenceRow row) throws SQLException {
    var names = new TreeSet<>(Checks.names(lock.names()));
    long token = lock.token();
    if (token < 1 || token >= 1L << 53)
      throw new InvalidArgumentException("a token is an integer from 1 to 2^53 - 1, not " + token);
    if (row != null) {
      presentToRow(lock.names().get(0), token, row);
      return;
    }
    for (String name : names) update(dialect.statement("present"), List.of(bytes(name), token));
    StaleTokenException refusal = null;
    for (String name : names) {
      long highest =
          Long.parseLong(query(dialect.statement("highest"), List.of(bytes(name))).get(0));
      if (highest <= token) continue;
      // If the caller commits after all, a new row must not keep a token from below the floor.
      update(dialect.statement("present"), List.of(bytes(name), highest));
      if (refusal == null) refusal = new StaleTokenException(name, token, highest);
    }
    if (refusal != null) throw refusal;
  }

  String postgresTransactionId() throws SQLException {
    return query("SELECT txid_current()::text", List.of()).get(0);
  }

  /** For a connection with auto-commit off. Asking leaves what its source has set up as it is. */
  boolean hasUncommittedWork() throws SQLException {
    if (dialect == Dialect.POSTGRES)
      return query("SELECT txid_current_if_assigned()", List.of()).get(0) != null;
    boolean readOnly = !query(MYSQL_READ_ONLY, List.of()).isEmpty();
    try {
      // This changes nothing, and is refused inside a transaction.
      execute("SET TRANSACTION READ " + (readOnly ? "ONLY" : "WRITE"));
      return false;
    } catch (SQLException error) {
      if (ACTIVE_TRANSACTION.equals(error.getSQLState())) return true;
      throw error;
    }
  }

  /** For a transaction that has written nothing. */
  void useReadCommitted() throws SQLException {
    // Any query fixes PostgreSQL's level. Not otherwise, since a commit undoes SET LOCAL.
    if (dialect == Dialect.POSTGRES
        && connection.getTransactionIsolation() != Connection.TRANSACTION_READ_COMMITTED)
      connection.commit();
    execute("SET TRANSACTION ISOLATION LEVEL READ COMMITTED");
  }

  /** For MySQL. Returns whether the savepoint existed. */
  boolean release(String savepoint) throws SQLException {
    try {
      execute("RELEASE SAVEPOINT " + savepoint);
      return true;
    } catch (SQLException error) {
      if (error.getErrorCode() == NO_SUCH_SAVEPOINT) return false;
      throw error;
    }
  }

  void execute(String sql) throws SQLException {
    try (var statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  int update(String sql, List<?> values) throws SQLException {
    try (var statement = connection.prepareStatement(sql)) {
      bind(statement, values);
      return statement.executeUpdate();
    }
  }

  private List<String> query(String sql, List<?> values) throws SQLException {
    try (var statement = connection.prepareStatement(sql)) {
      bind(statement, values);
      var column = new ArrayList<String>();
      for (var rows = statement.executeQuery(); rows.next(); ) column.add(rows.getString(1));
      return column;
    }
  }

  private void presentToRow(String name, long token, FenceRow row) throws SQLException {
    String table = row.table().stream().map(dialect::quote).collect(Collectors.joining("."));
    String column = dialect.quote(row.column());
    String where =
        row.where().keySet().stream()
            .map(key -> dialect.quote(key) + " = ?")
            .collect(Collectors.joining(" AND "));
    var keys = new ArrayList<Object>(row.where().values());
    String read =
        "SELECT concat(coalesce("
            + column
            + ", 0)) FROM "
            + table
            + " WHERE "
            + where
            + " FOR UPDATE";

    var found = query(read, keys);
    if (found.size() != 1)
      throw new InvalidArgumentException(
          "where must match one row of " + table + ", and matches " + found.size());
    if (found.get(0).matches("-?\\d{1,18}")) {
      long highest = Long.parseLong(found.get(0));
      if (highest > token) throw new StaleTokenException(name, token, highest);
      if (highest == token) return;
      update("UPDATE " + table + " SET " + column + " = " + token + " WHERE " + where, keys);
      // A narrow column can round or clamp the token with no error, and would then accept every
      // stale one.
      if (query(read, keys).equals(List.of(Long.toString(token)))) return;
    }
    throw new InvalidArgumentException(
        column + " of " + table + " must be a bigint that holds tokens");
  }

  private static void bind(PreparedStatement statement, List<?> values) throws SQLException {
    for (int index = 0; index < values.size(); index++)
      statement.setObject(index + 1, values.get(index));
  }

  private static byte[] bytes(String name) {
    return name.getBytes(StandardCharsets.UTF_8);
  }
}
