/**
 * The calls into Spark's and Scala's internals, each with its reason. Not a stable API.
 *
 * <p>One jar serves Scala 2.12 and 2.13, whose {@code Seq} types differ, so a method that returns a
 * {@code Seq} is called by reflection. The integration tests run on each supported Spark line.
 */
@NullMarked
package org.xccl.job.shim;

import org.jspecify.annotations.NullMarked;
