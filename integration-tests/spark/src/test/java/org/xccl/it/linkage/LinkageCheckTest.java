package org.xccl.it.linkage;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Compiles a class against one version of a library, and checks it against another. */
class LinkageCheckTest {
  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          class A {} | class B {} | { Object o = A.class; } | uses the type LA;
          class A {} | class A { A(int tag) {} } | { Object o = new A(); } | uses A.<init>
          class A { static int x; } | class A { int x; } | { int y = A.x; } | uses A.x
          class A { void f() {} } | class A { private void f() {} } | { void g(A a) { a.f(); } } | uses A.f
          class A { void f() {} } | interface A { void f(); } | { void g(A a) { a.f(); } } | uses A.f
          class A {} | abstract class A { abstract void f(); } | extends A {} | does not implement
          interface A {} | interface A { void f(); } | implements A {} | does not implement
          interface A { void f(); } | interface A { void g(); } | { A a = () -> {}; } | has a lambda
          class A { void f() {} } | class A { final void f() {} } | extends A { void f() {} } | cannot be loaded
          """)
  void findsAChangeThatBreaksLinkage(String before, String after, String body, String problem)
      throws IOException {
    Path old = compile("old", before, folder);
    Path user = compile("user", "class User " + body, old);
    assertThat(problems(user, old)).isEmpty();
    assertThat(problems(user, compile("new", after, folder)))
        .singleElement()
        .asString()
        .startsWith("User " + problem);
  }

  private Path compile(String name, String source, Path classPath) throws IOException {
    Path classes = Files.createDirectory(folder.resolve(name));
    Path file = Files.writeString(classes.resolve("Source.java"), source);
    String[] arguments = {"-proc:none", "-cp", classPath.toString(), file.toString()};
    assertThat(ToolProvider.getSystemJavaCompiler().run(null, null, null, arguments)).isZero();
    return classes;
  }

  private static List<String> problems(Path user, Path library) throws IOException {
    URL[] path = {user.toUri().toURL(), library.toUri().toURL()};
    try (URLClassLoader loader = new URLClassLoader(path)) {
      return LinkageCheck.problems(user, loader);
    }
  }
}
