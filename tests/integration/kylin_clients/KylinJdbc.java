import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.Date;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** Prints what Kylin's JDBC driver makes of the shop. Arguments: URL, user, password. */
public class KylinJdbc {
  static void print(String label, ResultSet rows, String... columns) throws SQLException {
    while (rows.next()) {
      List<String> cells = new ArrayList<>(List.of(label));
      for (String column : columns) {
        cells.add(String.valueOf(rows.getObject(column)));
      }
      System.out.println(String.join("|", cells));
    }
  }

  public static void main(String[] arguments) throws Exception {
    Class.forName("org.apache.kylin.jdbc.Driver");
    try (Connection connection = DriverManager.getConnection(arguments[0], arguments[1], arguments[2])) {
      DatabaseMetaData metadata = connection.getMetaData();
      print("schema", metadata.getSchemas(), "TABLE_SCHEM");
      print("table", metadata.getTables(null, "DEFAULT", "%", null), "TABLE_NAME", "TABLE_TYPE");
      print("column", metadata.getColumns(null, "DEFAULT", "sales", "%"), "COLUMN_NAME", "DATA_TYPE", "TYPE_NAME");

      PreparedStatement total = connection.prepareStatement(
          "SELECT dt, SUM(amount) AS revenue, COUNT(*) AS n FROM \"DEFAULT\".\"sales\" "
              + "WHERE dt >= ? AND channel = ? GROUP BY dt HAVING SUM(amount) > ? ORDER BY dt LIMIT 3");
      total.setDate(1, Date.valueOf("2025-06-01"));
      total.setString(2, "web");
      total.setBigDecimal(3, new BigDecimal("10.5"));
      print("total", total.executeQuery(), "dt", "revenue", "n");

      print("types", connection.createStatement().executeQuery(
          "SELECT true AS b, 1.5::DOUBLE AS d, 'inf'::DOUBLE AS i, TIMESTAMP '2024-01-31 08:05:00.123456' AS t, "
              + "NULL::INTEGER AS z, 'Zo' || chr(235) AS s"), "b", "d", "i", "t", "z", "s");
      try {
        connection.createStatement().executeQuery("SELECT amout FROM sales");
      } catch (SQLException error) {
        System.out.println("error|" + error.getMessage().replace('\n', ' '));
      }
    }
    try {
      DriverManager.getConnection(arguments[0], arguments[1], "wrong");
    } catch (SQLException error) {
      System.out.println("refused");
    }
  }
}
