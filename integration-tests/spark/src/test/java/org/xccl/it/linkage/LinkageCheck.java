package org.xccl.it.linkage;

import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.xbean.asm9.ClassReader;
import org.apache.xbean.asm9.Handle;
import org.apache.xbean.asm9.Opcodes;
import org.apache.xbean.asm9.Type;

/**
 * Finds what would throw a {@link LinkageError} if compiled classes ran on the present class path.
 * The JVM resolves a reference only when it is first used; this has it resolve them all, by its own
 * rules of inheritance and access, and runs none of the code.
 */
public final class LinkageCheck {
  private interface Resolution {
    void run() throws ReflectiveOperationException;
  }

  private final ClassLoader loader;
  private final String className;
  private final List<String> problems = new ArrayList<>();

  private LinkageCheck(ClassLoader loader, String className) {
    this.loader = loader;
    this.className = className;
  }

  /** The argument is a jar, which must also be on the class path. */
  public static void main(String[] args) throws IOException {
    try (FileSystem jar = FileSystems.newFileSystem(Path.of(args[0]))) {
      List<String> problems = problems(jar.getPath("/"), LinkageCheck.class.getClassLoader());
      problems.forEach(problem -> System.out.println("  " + problem));
      System.out.println("  References that do not link: " + problems.size());
      System.exit(problems.isEmpty() ? 0 : 1);
    }
  }

  /** One line for each problem of the class files under a folder. */
  static List<String> problems(Path folder, ClassLoader loader) throws IOException {
    List<String> problems = new ArrayList<>();
    try (Stream<Path> files = Files.walk(folder)) {
      for (Path path : files.filter(each -> each.toString().endsWith(".class")).sorted().toList()) {
        ClassReader file = new ClassReader(Files.readAllBytes(path));
        LinkageCheck check = new LinkageCheck(loader, file.getClassName().replace('/', '.'));
        check.attempt("cannot be loaded", () -> check.checkClass(new References(file)));
        problems.addAll(check.problems);
      }
    }
    return problems;
  }

  private void checkClass(References references) throws ReflectiveOperationException {
    Class<?> checked = load(className);
    MethodHandles.Lookup lookup = MethodHandles.privateLookupIn(checked, MethodHandles.lookup());
    for (Type type : references.types) {
      attempt("uses the type " + type, () -> resolve(lookup, type));
    }
    for (Handle member : references.members) {
      // The compiler has checked the JDK's members, some of which a lookup may not resolve.
      if (!member.getOwner().startsWith("java/") && !isNeverReached(member)) {
        attempt("uses " + describe(member), () -> resolve(lookup, member));
      }
    }
    for (Handle lambda : references.lambdas) {
      attempt("has a lambda for " + describe(lambda), () -> checkLambda(lambda));
    }
    if (!Modifier.isAbstract(checked.getModifiers())) {
      abstractMethods(checked).forEach(method -> report("does not implement " + method));
    }
  }

  /**
   * The regression summary is made without its constructor, which Java still requires. It also
   * overrides and forwards two getters that older releases lack, and so never call.
   */
  private boolean isNeverReached(Handle member) {
    return className.endsWith(".RegressionSummary")
        && member.getOwner().endsWith("/LinearRegressionTrainingSummary")
        && List.of("<init>", "diagInvAtWA", "coefficientArray").contains(member.getName());
  }

  private void resolve(MethodHandles.Lookup lookup, Type type) throws ReflectiveOperationException {
    if (type.getSort() == Type.METHOD) {
      MethodType.fromMethodDescriptorString(type.getDescriptor(), loader);
    } else {
      lookup.accessClass(load(type));
    }
  }

  private void resolve(MethodHandles.Lookup lookup, Handle member)
      throws ReflectiveOperationException {
    Class<?> owner = load(Type.getObjectType(member.getOwner()));
    String name = member.getName();
    if (member.getTag() <= Opcodes.H_PUTSTATIC) {
      Class<?> type = load(Type.getType(member.getDesc()));
      // A class may write its own final fields, for which a lookup gives no setter.
      boolean own = owner == lookup.lookupClass();
      int kind = member.getTag();
      if (kind == Opcodes.H_GETFIELD || (own && kind == Opcodes.H_PUTFIELD)) {
        lookup.findGetter(owner, name, type);
      } else if (kind == Opcodes.H_GETSTATIC || own) {
        lookup.findStaticGetter(owner, name, type);
      } else if (kind == Opcodes.H_PUTFIELD) {
        lookup.findSetter(owner, name, type);
      } else {
        lookup.findStaticSetter(owner, name, type);
      }
      return;
    }
    if (owner.isInterface() != member.isInterface()) {
      throw new IncompatibleClassChangeError("It has changed between a class and an interface.");
    }
    MethodType type = MethodType.fromMethodDescriptorString(member.getDesc(), loader);
    switch (member.getTag()) {
      case Opcodes.H_INVOKESTATIC -> lookup.findStatic(owner, name, type);
      case Opcodes.H_NEWINVOKESPECIAL -> resolveConstructor(lookup, owner, type);
      default -> lookup.findVirtual(owner, name, type);
    }
  }

  /** A lookup refuses a superclass's protected constructor, which a subclass may call. */
  private static void resolveConstructor(
      MethodHandles.Lookup lookup, Class<?> owner, MethodType type)
      throws ReflectiveOperationException {
    if (owner != lookup.lookupClass().getSuperclass()
        || !Modifier.isProtected(
            owner.getDeclaredConstructor(type.parameterArray()).getModifiers())) {
      lookup.findConstructor(owner, type);
    }
  }

  private void checkLambda(Handle lambda) throws ClassNotFoundException {
    for (Method method : abstractMethods(load(Type.getObjectType(lambda.getOwner())))) {
      if (!signature(method).equals(lambda.getName() + lambda.getDesc())) {
        report("has a lambda that does not implement " + method);
      }
    }
  }

  /** Those that no method of the class, a superclass, an interface or Object implements. */
  private static List<Method> abstractMethods(Class<?> type) {
    Map<String, Method> selected = new HashMap<>();
    for (Class<?> each = type.isInterface() ? Object.class : type;
        each != null;
        each = each.getSuperclass()) {
      Stream.of(each.getDeclaredMethods()).forEach(m -> selected.putIfAbsent(signature(m), m));
    }
    Stream.of(type.getMethods()).forEach(m -> selected.putIfAbsent(signature(m), m));
    return selected.values().stream().filter(m -> Modifier.isAbstract(m.getModifiers())).toList();
  }

  private static String signature(Method method) {
    return method.getName() + Type.getMethodDescriptor(method);
  }

  private static String describe(Handle member) {
    return member.getOwner() + "." + member.getName() + " " + member.getDesc();
  }

  private Class<?> load(String name) throws ClassNotFoundException {
    return Class.forName(name, false, loader);
  }

  /** Unlike {@link Class#forName}, this takes primitive types too. */
  private Class<?> load(Type type) {
    return MethodType.fromMethodDescriptorString("()" + type.getDescriptor(), loader).returnType();
  }

  private void attempt(String what, Resolution resolution) {
    try {
      resolution.run();
    } catch (ReflectiveOperationException | LinkageError | TypeNotPresentException e) {
      report(what + ": " + e);
    }
  }

  private void report(String problem) {
    problems.add(className + " " + problem);
  }
}
