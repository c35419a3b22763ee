import java.math.BigDecimal;
import java.sql.*;
import java.util.*;

/** Uses PostgreSQL's driver as a BI tool does, and prints what it sees as "name=value" lines. */
public class JdbcClient {
  static void print(String name, ResultSet rows, String... columns) throws SQLException {
    List<String> cells = new ArrayList<>();
    while (rows.next()) {
      for (String column : columns) {
        cells.add(String.valueOf(rows.getObject(column)));
      }
    }
    System.out.println(name + "=" + String.join(" ", cells));
  }

  static void browse(DatabaseMetaData catalog) throws SQLException {
    print("catalogs", catalog.getCatalogs(), "TABLE_CAT");
    print("schemas", catalog.getSchemas(), "TABLE_SCHEM");
    print("tables", catalog.getTables(null, "public", "sales%", new String[] {"TABLE", "VIEW"}), "TABLE_NAME", "TABLE_TYPE");
    print("columns", catalog.getColumns(null, "public", "sales", "a%"), "COLUMN_NAME", "TYPE_NAME", "COLUMN_SIZE", "DECIMAL_DIGITS");
    print("escaped", catalog.getTables(null, null, "sales\\_star", null), "TABLE_NAME");
    print("keys", catalog.getPrimaryKeys(null, "public", "sales"), "COLUMN_NAME");
    print("references", catalog.getImportedKeys(null, "public", "sales"), "FK_NAME");
    print("indexes", catalog.getIndexInfo(null, "public", "sales", false, true), "INDEX_NAME");
    print("functions", catalog.getFunctions(null, "public", "%"), "FUNCTION_NAME");
    print("own types", catalog.getUDTs(null, "public", "%", null), "TYPE_NAME");
    print("privileges", catalog.getTablePrivileges(null, "public", "sales"), "PRIVILEGE");
    print("types", catalog.getTypeInfo(), "TYPE_NAME");
    System.out.println("keywords=" + catalog.getSQLKeywords());
  }

  static void query(Connection connection) throws SQLException {
    PreparedStatement totals = connection.prepareStatement(
        "SELECT sum(amount) AS total, max(dt) AS day FROM public.sales WHERE dt BETWEEN ? AND ? AND channel = ? AND quantity > ? AND amount > ?");
    // From the fifth run on, the driver names the statement and takes its values in binary.
    for (int run = 0; run < 8; ++run) {
      totals.setDate(1, java.sql.Date.valueOf("2024-03-01"));
      totals.setTimestamp(2, Timestamp.valueOf("2024-03-31 00:00:00"));
      totals.setString(3, "web");
      totals.setInt(4, 1);
      totals.setBigDecimal(5, new BigDecimal("10.005"));
      print("totals " + run, totals.executeQuery(), "total", "day");
    }
    print("values", connection.createStatement().executeQuery("SELECT [1, 2] AS list, INTERVAL 3 DAY AS span, true AS flag"), "list", "flag");

    connection.setAutoCommit(false);
    connection.setReadOnly(true);
    Statement endless = connection.createStatement();
    endless.setFetchSize(1000);
    ResultSet rows = endless.executeQuery("FROM range(1000000000000)");
    for (int row = 0; row < 2500; ++row) {
      rows.next();
    }
    System.out.println("streamed=" + rows.getLong(1));
    connection.commit();
  }

  public static void main(String[] arguments) throws SQLException {
    try (Connection connection = DriverManager.getConnection(arguments[0], arguments[1], arguments[2])) {
      System.out.println("warning=" + connection.getWarnings().getMessage());
      browse(connection.getMetaData());
      query(connection);
      System.out.println("valid=" + connection.isValid(30));
    }
  }
}
