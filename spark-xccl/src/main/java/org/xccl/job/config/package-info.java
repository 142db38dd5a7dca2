/**
 * The {@code spark.xccl} settings, each declared once with its documentation, and one job's values
 * for them.
 */
@NullMarked
package org.xccl.job.config;

import org.jspecify.annotations.NullMarked;
