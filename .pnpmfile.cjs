// The root's `dependencies` serve only npm's install from a git URL (see scripts/prepare.mjs), so pnpm is not shown them.
exports.hooks = {
  readPackage: (manifest) => (manifest.name === "agl" ? { ...manifest, dependencies: {} } : manifest),
};
