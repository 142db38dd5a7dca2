package org.xccl.job.shim;

import java.util.Optional;
import java.util.stream.Stream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.xccl.XcclException;

/** This build of Spark lacks a class or a member that the library uses, as a vendor's fork may. */
public final class MissingInternalException extends XcclException {
  private static final long serialVersionUID = 1;

  private MissingInternalException(String piece, Throwable cause) {
    super("This build of Spark lacks an internal that spark-xccl needs: " + piece, cause);
  }

  /** For a failure to reach one by reflection. */
  public static MissingInternalException of(ReflectiveOperationException cause) {
    return new MissingInternalException(cause.toString(), cause);
  }

  /** The missing internal that caused a failure on the driver or in a task, if one did. */
  public static Optional<MissingInternalException> behind(Throwable failure) {
    for (Throwable link : ExceptionUtils.getThrowableList(failure)) {
      if (link instanceof MissingInternalException known) {
        return Optional.of(known);
      } else if (isUnlinked(link) && arisesInLibrary(link)) {
        return Optional.of(new MissingInternalException(link.toString(), link));
      }
    }
    return Optional.empty();
  }

  private static boolean isUnlinked(Throwable thrown) {
    return thrown instanceof IncompatibleClassChangeError
        || (thrown instanceof NoClassDefFoundError
            && String.valueOf(thrown.getMessage()).startsWith("org/apache/spark/"));
  }

  /** The same error from a user's function is the user's own. */
  private static boolean arisesInLibrary(Throwable thrown) {
    return Stream.of(thrown.getStackTrace())
        .map(StackTraceElement::getClassName)
        .filter(name -> !name.startsWith("java.") && !name.startsWith("jdk."))
        .limit(1)
        .anyMatch(name -> name.startsWith("org.xccl.job.") || name.startsWith("org.xccl.ml."));
  }
}
