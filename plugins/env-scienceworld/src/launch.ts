import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { statSync } from "node:fs";
import { join, resolve } from "node:path";
import { AglError } from "@agl/types";
import type { Options } from "./options.js";

export const GET_JAR =
  "Download the wheel of scienceworld 1.2.3 from PyPI, unzip it, and point SCIENCEWORLD_JAR, or `jar`, at scienceworld/scienceworld.jar in it.";

/** Many small JVMs share the cores, so each gets one collector thread and a heap that starts small. */
const FLAGS = ["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-Xms32m", "-Xmx1g"];

/**
 * The simulator visits things in the order of their identity hashes, so one play's temperatures and lists depend on
 * all that its JVM did before. With one hash for every object, the same actions always give the same episode.
 */
const REPEATABLE = ["-XX:+UnlockExperimentalVMOptions", "-XX:hashCode=2"];

/** The server prints its port, and exits when its stdin closes: so it cannot outlive us, even after a SIGKILL. */
const SERVER = ["py4j.GatewayServer", "--die-on-broken-pipe", "0"];

/** Starts a JVM on the JAR, or says which of the two is missing. */
export async function launch(options: Options): Promise<ChildProcessWithoutNullStreams> {
  const { SCIENCEWORLD_JAR, JAVA_HOME } = process.env;
  const jar = options.jar || SCIENCEWORLD_JAR;
  if (!jar || !statSync(jar, { throwIfNoEntry: false })?.isFile()) {
    const problem = jar ? `there is no file ${resolve(jar)}` : "SCIENCEWORLD_JAR is not set";
    throw new AglError("AGL_NOT_FOUND", `ScienceWorld's JAR is missing: ${problem}. ${GET_JAR}`);
  }
  const java = options.java || (JAVA_HOME ? join(JAVA_HOME, "bin", "java") : "java");
  const child = spawn(java, [...FLAGS, ...REPEATABLE, "-cp", resolve(jar), ...SERVER], { windowsHide: true });
  await once(child, "spawn").catch((cause: NodeJS.ErrnoException) => {
    const remedy = "Install Java 8 or later, and put it on the PATH or in JAVA_HOME, or set `java`.";
    throw new AglError("AGL_NOT_FOUND", `Java is missing: \`${java}\` cannot start (${cause.code}). ${remedy}`, {
      cause,
    });
  });
  return child;
}
