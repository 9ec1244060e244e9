package tenure;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;

/**
 * A connection as fenced work sees it. A statement after the transaction's end would run unfenced.
 */
final class Loan implements AutoCloseable {
  private final Connection target;
  private volatile boolean ended;

  Loan(Connection target) {
    this.target = target;
  }

  Connection connection() {
    return (Connection)
        Proxy.newProxyInstance(
            Loan.class.getClassLoader(),
            new Class<?>[] {Connection.class},
            (proxy, method, args) -> {
              String name = method.getName();
              if (name.equals("equals")) return proxy == args[0];
              if (name.equals("close")) return null;
              if (ended && method.getDeclaringClass() != Object.class)
                throw new SQLException("this fenced transaction has ended");
              if (name.equals("commit")
                  || (name.equals("rollback") && args == null)
                  || (name.equals("setAutoCommit") && (boolean) args[0])) {
                throw new SQLException(
                    "fenced work must not end its transaction: return to commit, or throw to roll back");
              }
              try {
                return method.invoke(target, args);
              } catch (InvocationTargetException failure) {
                throw failure.getCause();
              }
            });
  }

  @Override
  public void close() {
    ended = true;
  }
}
