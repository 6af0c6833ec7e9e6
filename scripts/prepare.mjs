// Makes `npm install GIT-URL` work. npm clones the repository, runs this, and installs the root package alone. So each
// package is unpacked into bundle/, where the root's `file:` dependencies point. npm chooses what to download before
// bundle/ exists, which is why the root also lists what the packages depend on.
import { execFileSync, execSync } from "node:child_process";
import fs from "node:fs";

function bundle() {
  execSync("npm run -s pack", { stdio: "inherit", env: { ...process.env, AGL_BUNDLING: "1", CI: "true" } });
  for (const tarball of fs.readdirSync("packs")) {
    const dir = `bundle/${tarball.match(/^agl-(.+?)-\d+\./)[1]}`;
    fs.mkdirSync(dir, { recursive: true });
    execFileSync("tar", ["-xzf", `packs/${tarball}`, "-C", dir, "--strip-components=1"]);
    // The user's next install would fetch a linked folder's development tools.
    const { devDependencies: _, ...manifest } = JSON.parse(fs.readFileSync(`${dir}/package.json`, "utf8"));
    fs.writeFileSync(`${dir}/package.json`, JSON.stringify(manifest, null, 2));
  }
}

/** A checkout has no bundle/, so `npm install` there leaves broken links, which pnpm would not replace. */
function mendLinks() {
  for (const group of ["packages", "plugins"]) {
    for (const name of fs.readdirSync(group)) {
      const link = `node_modules/@agl/${name}`;
      if (fs.existsSync(link) || !fs.lstatSync(link, { throwIfNoEntry: false })) continue;
      fs.unlinkSync(link);
      fs.symlinkSync(`../../${group}/${name}`, link, "junction");
    }
  }
}

// npm sets the first while it builds a clone. The second stops the build's own install from starting another build.
const isGitInstall = process.env._PACOTE_NO_PREPARE_ && !process.env.AGL_BUNDLING;

if (!isGitInstall) mendLinks();
else if (!fs.existsSync("bundle/cli/package.json")) bundle();
