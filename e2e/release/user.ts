// A user outside the checkout, who has npm and the tarballs of `npm run pack`.
import { exec } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";
import { listenNode } from "@agl/utils/http";
import { expect } from "vitest";
import { inRepository } from "../support/agl.js";
import { PACKAGES } from "./packages.js";

export const tarballOf = ({ name, version }) => inRepository(`packs/${name.replace("@agl/", "agl-")}-${version}.tgz`);

export async function newUser() {
  const dir = mkdtempSync(join(tmpdir(), "mon projet é "));
  // AGL is not on npm, so whatever the registry has under its names is a stranger's. npm reads ahead about every name
  // that it meets, and this registry offers it a newer version of each.
  const downloads = [];
  const registry = await listenNode(({ url }, response) => {
    if (url.endsWith(".tgz")) downloads.push(url);
    const [name, version] = [decodeURIComponent(url.slice(1)), PACKAGES[0].version.replace(/\d+$/, "999")];
    const versions = { [version]: { name, version, dist: { tarball: `${registry.url}${url}.tgz` } } };
    response.end(JSON.stringify({ name, versions, "dist-tags": { latest: version } }));
  }, {});

  /** What a shell command prints. It must succeed, with none of the checkout's programs on the PATH. */
  async function run(command, node = process.execPath) {
    const others = process.env.PATH.split(delimiter).filter((folder) => !folder.includes("node_modules"));
    const env = {
      ...process.env,
      PATH: [dirname(node), ...others].join(delimiter),
      npm_package_name: undefined,
      npm_config_yes: "false",
    };
    const { stdout } = await promisify(exec)(command, { cwd: dir, env }).catch((error) => {
      throw new Error(error.message + error.stdout);
    });
    return stdout;
  }

  return {
    dir,
    run,
    async install(packages, ...extras) {
      const tarballs = packages.map((manifest) => `"${tarballOf(manifest)}"`);
      const flags = `--prefix . --ignore-scripts --no-audit --@agl:registry=${registry.url}`;
      await run(`npm install ${flags} ${[...tarballs, ...extras].join(" ")}`);
      expect(downloads).toEqual([]);
    },
    async remove() {
      await registry.close();
      rmSync(dir, { recursive: true, force: true });
    },
  };
}
