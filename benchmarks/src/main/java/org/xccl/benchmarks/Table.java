package org.xccl.benchmarks;

import static java.util.stream.Collectors.joining;

import java.awt.Color;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.knowm.xchart.CategoryChartBuilder;
import org.knowm.xchart.ChartEncoder;
import org.knowm.xchart.style.Styler;

/** Rows of figures by size, which can be written as Markdown and drawn. */
final class Table {
  private final String title;
  private final Map<String, SortedMap<Long, Double>> rows = new LinkedHashMap<>();

  Table(String title) {
    this.title = title;
  }

  /** A row without figures, from a suite that was not run, is left out. */
  Table row(String name, SortedMap<Long, Double> figures) {
    if (!figures.isEmpty()) {
      rows.put(name, figures);
    }
    return this;
  }

  String markdown(boolean withMean) {
    List<Long> sizes = sizes();
    StringBuilder text = new StringBuilder();
    rows.forEach((name, figures) ->
        text.append(
            line(
                name,
                sizes.stream()
                    .map(size ->
                        Optional.ofNullable(figures.get(size)).map(Table::round).orElse("")),
                withMean
                    ? round(
                        Math.exp(
                            figures.values().stream()
                                .mapToDouble(Math::log)
                                .average()
                                .orElseThrow()))
                    : null)));
    return headed(
        title,
        Stream.concat(
                sizes.stream().map(Table::spell),
                Stream.ofNullable(withMean ? "geometric mean" : null))
            .toList(),
        text);
  }

  /** A Markdown table around its {@link #line}s, or nothing if there are none. */
  static String headed(String title, List<String> columns, CharSequence lines) {
    return lines.isEmpty()
        ? ""
        : line(title, columns.stream(), null)
            + line("---", columns.stream().map(column -> "--:"), null)
            + lines
            + "\n";
  }

  void draw(Path png) throws IOException {
    if (rows.isEmpty()) {
      return;
    }
    List<Long> sizes = sizes();
    var chart = new CategoryChartBuilder().width(860).height(380).title(title).build();
    chart.getStyler().setChartBackgroundColor(Color.WHITE);
    chart.getStyler().setLegendPosition(Styler.LegendPosition.OutsideE);
    rows.forEach((name, figures) ->
        chart.addSeries(
            name,
            sizes.stream().map(Table::spell).toList(),
            sizes.stream().map(size -> figures.getOrDefault(size, 0.0)).toList()));
    ChartEncoder.saveChart(chart, png.toString(), "png");
  }

  private List<Long> sizes() {
    return rows.values().stream()
        .flatMap(row -> row.keySet().stream())
        .distinct()
        .sorted()
        .toList();
  }

  static String line(String first, Stream<String> cells, @Nullable String last) {
    return Stream.of(Stream.of(first), cells, Stream.ofNullable(last))
        .flatMap(each -> each)
        .collect(joining(" | ", "| ", " |\n"));
  }

  static String round(double value) {
    return String.format(Locale.ROOT, value < 10 ? "%.2f" : value < 100 ? "%.1f" : "%,.0f", value);
  }

  private static String spell(long bytes) {
    return bytes == 0
        ? "no data"
        : bytes % (1 << 20) == 0
            ? (bytes >> 20) + " MiB"
            : bytes % 1024 == 0
                ? (bytes >> 10) + " KiB"
                : String.format(Locale.ROOT, "%,d B", bytes);
  }
}
