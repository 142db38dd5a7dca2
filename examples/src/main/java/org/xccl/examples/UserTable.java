package org.xccl.examples;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.expr;
import static org.apache.spark.sql.functions.udf;

import java.text.Normalizer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.commons.io.FilenameUtils;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.spark.ml.linalg.SQLDataTypes;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.types.DataTypes;
import org.jspecify.annotations.Nullable;

/**
 * Rows to classify. The column {@code class} holds the label as text, and the others are numbers or
 * vectors.
 */
record UserTable(Dataset<Row> rows, List<String> features) {
  static final String LABEL = "class";

  private static final Map<String, String> FORMATS =
      Map.of("csv", "csv", "tsv", "csv", "parquet", "parquet", "libsvm", "libsvm", "svm", "libsvm");

  /**
   * Reads a file with Spark's readers.
   *
   * @param options {@code format}, {@code label}, {@code ignore}, {@code labelCase}, and any that
   *     the reader takes
   * @throws IllegalArgumentException with the cause and the fix, if the table is not fit to use
   */
  static UserTable read(SparkSession spark, String path, Map<String, String> options) {
    String extension = FilenameUtils.getExtension(path).toLowerCase(Locale.ROOT);
    String format = options.getOrDefault("format", FORMATS.getOrDefault(extension, ""));
    check(
        !format.isEmpty(), "Its name does not tell its format. Add format=csv, parquet or libsvm.");
    Map<String, String> settings = new HashMap<>();
    if (format.equals("csv")) {
      settings.putAll(Map.of("header", "true", "escape", "\"", "mode", "FAILFAST"));
      // Spark prefers sep to its synonym, so the user's word wins whichever it is.
      settings.put("delimiter", extension.equals("tsv") ? "\t" : ",");
      settings.put("ignoreLeadingWhiteSpace", "true");
      settings.put("ignoreTrailingWhiteSpace", "true");
    }
    settings.putAll(options);
    Dataset<Row> file = spark.read().format(format).options(settings).load(path);
    List<String> names = List.of(file.columns());
    check(!String.join("", names).contains("\0"), "It looks like UTF-16. Save it as UTF-8.");
    check(
        names.size() > 1,
        "It needs a label and a feature, but its columns are %s. Remove any lines above the header,"
            + " or name its separator, as in 'sep=;'.",
        names);
    check(
        !names.stream().limit(names.size() - 1L).allMatch(NumberUtils::isCreatable),
        "Its first line holds numbers, not names. If that line is data, add header=false.");
    String label = options.getOrDefault("label", names.contains("label") ? "label" : "");
    List<String> ignored =
        options.containsKey("ignore") ? List.of(options.get("ignore").split(",", -1)) : List.of();
    LabelCase labelCase = LabelCase.named(options.getOrDefault("labelCase", "refuse"));
    UserTable table = select(file, label, ignored);
    return new UserTable(labelCase.apply(table.rows, LABEL), table.features);
  }

  /** Without a named label, it is the last column that is used. */
  private static UserTable select(Dataset<Row> file, String named, List<String> ignored) {
    List<String> names = List.of(file.columns());
    // Users' names may hold dots and spaces, so columns go by their places from here on.
    String[] places =
        IntStream.range(0, names.size()).mapToObj(i -> "c" + i).toArray(String[]::new);
    Dataset<Row> rows = file.toDF(places).na().drop("all").cache();
    check(!rows.isEmpty(), "It has no rows.");
    for (String name : ignored) {
      check(names.contains(name), "It has no column %s, only %s.", name, names);
    }
    List<String> used = new ArrayList<>(names);
    used.removeAll(ignored);
    // Spreadsheets leave columns that have neither a name nor values.
    used.removeIf(name ->
        name.matches("_c\\d+")
            && rows.where(places[names.indexOf(name)] + " is not null").isEmpty());
    check(used.size() > 1, "It needs a label and a feature, but only has the columns %s.", used);
    String label = named.isEmpty() ? used.get(used.size() - 1) : named;
    check(used.remove(label), "It has no column %s, only %s.", label, used);
    System.out.println("Label: " + label + ". Features: " + String.join(", ", used));

    String labelPlace = places[names.indexOf(label)];
    UDF1<String, @Nullable String> tidy = UserTable::tidy;
    Column text = udf(tidy, DataTypes.StringType).apply(col(labelPlace).cast("string"));
    check(
        rows.where(text.isNull().or(text.equalTo(""))).isEmpty(),
        "A row has no %s. Fill it in, or remove the row.",
        label);
    // As numbers where it can be, so that 1 and 1.0 are one class.
    List<Column> columns = new ArrayList<>();
    columns.add(expr("coalesce(string(" + number(LABEL) + "), " + LABEL + ")").as(LABEL));
    List<String> features = used.stream().map(name -> places[names.indexOf(name)]).toList();
    List<String> scalars = new ArrayList<>();
    for (String place : features) {
      boolean vector = rows.schema().apply(place).dataType().equals(SQLDataTypes.VectorType());
      columns.add(vector ? col(place) : expr(number(place)).as(place));
      if (!vector) {
        scalars.add(place);
      }
    }
    checkNumbers(rows, scalars, names);
    return new UserTable(
        rows.withColumn(LABEL, text).select(columns.toArray(Column[]::new)), features);
  }

  /**
   * Removes what makes labels differ unseen: space around them, no-break space included, and
   * accents that are stored apart from their letters.
   */
  private static @Nullable String tidy(@Nullable String label) {
    return label == null
        ? null
        : Normalizer.normalize(label, Normalizer.Form.NFC).replaceAll("^[\\h\\v]+|[\\h\\v]+$", "");
  }

  /** A cell as a number, or null. Spark's cast alone would read 1D and 1F as Java does. */
  private static String number(String place) {
    return "if(string(%1$s) rlike '[0-9.][dDfF]$', null, try_cast(%1$s as double))"
        .formatted(place);
  }

  private static void checkNumbers(Dataset<Row> rows, List<String> places, List<String> names) {
    if (places.isEmpty()) {
      return;
    }
    StringBuilder firstBad = new StringBuilder("case");
    for (String place : places) {
      firstBad.append(
          " when nanvl(0 * %s, null) is null then struct(%3$s i, string(%2$s) v)"
              .formatted(number(place), place, List.of(rows.columns()).indexOf(place)));
    }
    for (Row bad : rows.selectExpr(firstBad + " end bad").where("bad is not null").takeAsList(1)) {
      Row cell = bad.getStruct(0);
      throw new IllegalArgumentException(
          ("The column %s has %s, but features must be plain numbers such as 1234.5. Correct it,"
                  + " or leave the column out with ignore=NAME.")
              .formatted(
                  names.get(cell.getInt(0)),
                  cell.isNullAt(1) ? "an empty cell" : "\"" + cell.getString(1) + "\""));
    }
  }

  @SuppressWarnings("AnnotateFormatMethod") // the annotation's library is no dependency of ours
  private static void check(boolean holds, String message, Object... values) {
    if (!holds) {
      throw new IllegalArgumentException(message.formatted(values));
    }
  }
}
