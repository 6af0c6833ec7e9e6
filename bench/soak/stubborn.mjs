// A program that starts a child and never stops it. Neither obeys SIGTERM.
import { spawn } from "node:child_process";

const [, file, mode] = process.argv;
process.on("SIGTERM", () => {});
if (mode !== "child") spawn(process.execPath, [file, "child"], { stdio: "ignore" }).unref();
if (mode === "babble") console.log("The reward is a fine one.");
else setInterval(() => {}, 1000);
