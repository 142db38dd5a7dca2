package org.xccl.it;

import java.io.StringWriter;
import org.apache.logging.log4j.Level;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.core.Appender;
import org.apache.logging.log4j.core.Logger;
import org.apache.logging.log4j.core.appender.WriterAppender;

/** Records what the library logs on the driver, until it is closed. */
final class Log implements AutoCloseable {
  private final StringWriter text = new StringWriter();
  private final Appender appender =
      WriterAppender.createAppender(null, null, text, "test", false, true);
  private final Logger logger;
  private final Level before;

  Log(String name) {
    logger = (Logger) LogManager.getLogger(name);
    before = logger.getLevel();
    appender.start();
    logger.addAppender(appender);
    logger.setAdditive(false);
    logger.setLevel(Level.INFO);
  }

  String text() {
    return text.toString();
  }

  @Override
  public void close() {
    logger.removeAppender(appender);
    logger.setAdditive(true);
    logger.setLevel(before);
  }
}
