// Packs every package and plugin, as built, into packs/. pnpm adds the licence and turns `workspace:` into versions.
import { execSync } from "node:child_process";
import { rmSync } from "node:fs";

rmSync("packs", { recursive: true, force: true });
execSync('pnpm --filter "./packages/*" --filter "./plugins/*" pack --pack-destination packs');
console.log("Packed into packs/.");
