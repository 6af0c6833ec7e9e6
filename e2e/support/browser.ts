import { existsSync } from "node:fs";
import { chromium } from "playwright-core";

const executablePath = process.env.AGL_TEST_CHROMIUM ?? "/usr/bin/chromium";
export const hasChromium = existsSync(executablePath);

/** A browser that can reach this machine and no other. */
export const launch = () =>
  chromium.launch({
    executablePath,
    chromiumSandbox: process.getuid?.() !== 0,
    args: ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  });
