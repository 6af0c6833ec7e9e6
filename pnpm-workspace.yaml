packages:
  - packages/*
  - plugins/*
  - examples/*
  - bench
  - e2e

disallowWorkspaceCycles: true

# A config anywhere in the checkout can import AGL's packages without being a workspace itself.
publicHoistPattern:
  - "@agl/*"

# None of these needs its install script, and onnxruntime-node's would download CUDA libraries.
ignoredBuiltDependencies:
  - esbuild
  - onnxruntime-node
  - protobufjs
  - sharp
