package org.xccl.gpu;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.xccl.Backend;
import org.xccl.contract.ThreadRanks;

/** The libraries in the jar: what they need, what they export, and how they are loaded. */
class NativeLibrariesTest {
  private static final Map<String, String> EXPORTS =
      Map.of(
          "libxccl_shim.so",
          "Java_org_xccl_plugin_Shim_\\w+",
          "libxccl_nccl.so",
          "xccl_plugin_init");

  private final Deadline deadline = Deadline.after(Duration.ofMinutes(2));
  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource({"x86_64,X86-64", "aarch64,AArch64"})
  void needAnOldGlibcAtMostAndExportOnlyTheirEntryPoints(String arch, String machine)
      throws Exception {
    assumeTrue(
        System.getenv("CC") == null && System.getenv("CFLAGS") == null,
        "CC or CFLAGS has changed the build.");
    String compiler = arch + "-linux-gnu-gcc";
    assumeTrue(Run.of(compiler, "--version").status() == 0, compiler + " is not installed.");
    for (String name : EXPORTS.keySet()) {
      Path file = folder.resolve(name);
      try (FileSystem jar = FileSystems.newFileSystem(Checkout.originOf(Backend.class))) {
        Files.copy(jar.getPath("org/xccl/plugin/linux-" + arch, name), file);
      }
      String elf = Run.of("readelf", "-W", "-h", "-d", "--dyn-syms", file).succeeded();
      assertThat(elf).containsPattern("Machine:.*" + machine);
      assertThat(all("GLIBC_2\\.(\\d+)", elf).map(Integer::valueOf))
          .isNotEmpty()
          .allMatch(minor -> minor <= 28);
      assertThat(all("NEEDED.*\\[(.*)]", elf))
          .allMatch(each -> each.matches("(libc|libdl|ld-linux.*)\\.so.*"));
      assertThat(all("(?:GLOBAL|WEAK) +\\w+ +\\d+ (\\S+)", elf))
          .isNotEmpty()
          .allMatch(symbol -> symbol.matches(EXPORTS.get(name)));
    }
  }

  private static Stream<String> all(String regex, String text) {
    return Pattern.compile(regex).matcher(text).results().map(match -> match.group(1));
  }

  @Test
  @ExtendWith(Doubles.class)
  void loadUnderTwoClassLoaders() throws Exception {
    Path jar = Checkout.originOf(Backend.class);
    try (URLClassLoader first = loaderOf(jar);
        URLClassLoader second = loaderOf(jar)) {
      assertThat(sumsIn(first).getClass()).isNotEqualTo(sumsIn(second).getClass());
      for (URLClassLoader loader : List.of(first, second, first)) {
        sumsIn(loader).accept("nccl");
      }
    }
  }

  @Test
  void withoutACompilerTheBuildSaysSoAndMakesNone() {
    Path out = folder.resolve("lib");
    assertThat(Run.with(Map.of("CC", "no-such-cc"), Checkout.file("native/build"), out).succeeded())
        .contains("no C compiler", "CPU backend only");
    assertThat(out).doesNotExist();
  }

  @Test
  void aJarWithoutThemRunsOnTheCpuAndExplainsItself() throws Exception {
    Path jar = Files.copy(Checkout.originOf(Backend.class), folder.resolve("cpu.jar"));
    try (FileSystem contents = FileSystems.newFileSystem(jar);
        Stream<Path> files = Files.walk(contents.getPath("/"))) {
      for (Path file : files.filter(each -> each.toString().endsWith(".so")).toList()) {
        Files.delete(file);
      }
    }
    try (URLClassLoader loader = loaderOf(jar)) {
      Consumer<String> sums = sumsIn(loader);
      sums.accept("cpu");
      assertThatThrownBy(() -> sums.accept("nccl"))
          .hasMessageContainingAll("only the cpu backend", "C compiler");
    }
  }

  private static URLClassLoader loaderOf(Path jar) throws Exception {
    URL[] path = {
      jar.toUri().toURL(),
      Checkout.originOf(ThreadRanks.class).toUri().toURL(),
      Checkout.originOf(Sums.class).toUri().toURL()
    };
    return new URLClassLoader(path, ClassLoader.getPlatformClassLoader());
  }

  @SuppressWarnings("unchecked")
  private static Consumer<String> sumsIn(ClassLoader loader) throws Exception {
    return (Consumer<String>) loader.loadClass(Sums.class.getName()).getConstructor().newInstance();
  }

  @Test
  void aNoexecTemporaryFolderGivesAnErrorThatNamesTheSettingWhichMendsIt() throws Exception {
    String plugin = Checkout.built("libexample.so").toString();
    assumeTrue(Run.of("unshare", "-rm", "true").status() == 0, "Cannot make a mount namespace.");
    Path noexec = Files.createDirectory(folder.resolve("noexec"));
    List<String> command =
        new ArrayList<>(
            List.of(
                "unshare",
                "-rm",
                "sh",
                "-c",
                "mount -t tmpfs -o noexec none \"$0\" && exec \"$@\"",
                noexec.toString()));
    command.addAll(Child.java(RankProgram.class, "0", "1", "0", plugin));
    String options = "-Djava.io.tmpdir=" + noexec;
    try (Child broken = new Child("rank", command, Map.of("JAVA_TOOL_OPTIONS", options));
        Child mended =
            new Child(
                "rank",
                command,
                Map.of("JAVA_TOOL_OPTIONS", options + " -Dxccl.tmpdir=" + folder))) {
      assertThatThrownBy(() -> broken.ask("id", deadline))
          .hasMessageContainingAll(noexec + " ", "mounted noexec", "xccl.tmpdir");
      assertThat(mended.ask("id", deadline)).isHexadecimal();
    }
    assertThat(folder).isDirectoryNotContaining("glob:**.so");
  }

  @Test
  void withoutAGpuTheRealNcclLoadsAndAJoinGivesAClearError() {
    Checkout.built("doubles");
    // Hiding the devices gives the same test on a host that has some.
    Map<String, String> environment = new HashMap<>(RealLibraries.environment());
    environment.put("CUDA_VISIBLE_DEVICES", "");
    try (Child rank = new Layout("nccl", 1, false, environment).startOurs(0)) {
      String id = rank.ask("id", deadline);
      assertThat(Run.of("cat", "/proc/" + rank.pid() + "/maps").succeeded())
          .containsPattern("libnccl\\.so\\.2\\.\\d+")
          .doesNotContain("doubles");
      assertThatThrownBy(() -> rank.ask("join " + id, deadline))
          .hasMessageContaining("XcclException")
          .message()
          .containsAnyOf("no CUDA driver is installed", "no CUDA-capable device");
    }
  }
}
