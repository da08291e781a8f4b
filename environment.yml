# For distributions other than Debian 12; see docs/installing.md.
name: irscope
channels:
  - conda-forge
dependencies:
  - catch2 >=3
  - clangxx 22.*
  - cmake >=3.25
  - font-ttf-dejavu-sans-mono
  - graphviz
  - libarchive
  - libgl-devel
  - libiconv
  - libxml2-devel
  - lld 22.*
  - llvm-tools 22.*
  - llvmdev 22.*
  - mlir 22.*
  - ninja
  - pkg-config
  - qt6-main >=6.4
  - re2
  - zlib
  - zstd
