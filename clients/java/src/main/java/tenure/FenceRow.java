package tenure;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * A row of your own that keeps the token in a {@code bigint} column, in place of the fence's table.
 *
 * @param table its name, or its schema and its name
 * @param where the values of the row's key columns
 */
public record FenceRow(List<String> table, Map<String, ?> where, String column) {
  public FenceRow {
    table = List.copyOf(table);
    Checks.count("the number of parts in a table's name", table.size(), 2);
    where = Collections.unmodifiableMap(new TreeMap<>(where));
    if (where.isEmpty()) throw new InvalidArgumentException("where must give the row's key");
  }

  /** With the column {@code fence_token}. */
  public FenceRow(String table, Map<String, ?> where) {
    this(List.of(table), where, "fence_token");
  }
}
