package org.xccl.job.config;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import org.junit.jupiter.api.Test;

/** Makes the table of docs/settings.md from the declarations. */
class SettingsPageTest {
  @Test
  void thePageMatchesTheDeclarations() throws IOException {
    String table =
        ConfigEntry.ALL.stream()
            .map(each ->
                "| `"
                    + each.key()
                    + "` | "
                    + (each.byDefault().contains(" ")
                        ? each.byDefault()
                        : "`" + each.byDefault() + "`")
                    + " | "
                    + each.meaning()
                    + " |\n")
            .collect(joining("", "| setting | default | meaning |\n|---|---|---|\n", ""));
    Path page = Path.of(System.getProperty("xccl.checkout"), "docs", "settings.md");
    String fresh =
        Files.readString(page)
            .replaceFirst("(?m)^\\| setting .*\n(\\|.*\n)*", Matcher.quoteReplacement(table));
    if (Boolean.getBoolean("xccl.rewrite")) {
      Files.writeString(page, fresh);
    }
    assertThat(Files.readString(page))
        .as("Run this test with -Dxccl.rewrite=true")
        .contains(table)
        .isEqualTo(fresh);
  }
}
