package tenure;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.util.regex.Pattern;

/** JSON's numbers, which have any size and precision, in Java's types. */
final class JsonNumbers {
  private static final Pattern INTEGER = Pattern.compile("-?\\d+");

  private JsonNumbers() {}

  /** A Long or a Double if that keeps the value, and otherwise a BigInteger or a BigDecimal. */
  static Number exact(String literal) {
    if (INTEGER.matcher(literal).matches()) {
      var integer = new BigInteger(literal);
      if (integer.bitLength() < Long.SIZE) return integer.longValue();
      return integer;
    }
    Double nearest = Double.valueOf(literal);
    return keeps(literal, nearest) ? nearest : new BigDecimal(literal);
  }

  /** Whether {@code value} has every digit of the literal. So 0.1 fits a double. */
  static boolean keeps(String literal, Number value) {
    boolean binary = value instanceof Double || value instanceof Float;
    if (!binary && literal.equals(value.toString())) return true;
    try {
      var sent = new BigDecimal(literal);
      boolean printsAlike = sent.compareTo(new BigDecimal(value.toString())) == 0;
      if (!binary) return printsAlike;
      var stored = new BigDecimal(value.doubleValue());
      if (INTEGER.matcher(literal).matches()) return stored.compareTo(sent) == 0;
      return printsAlike || stored.round(new MathContext(sent.precision())).compareTo(sent) == 0;
    } catch (NumberFormatException notFinite) {
      return false;
    }
  }
}
