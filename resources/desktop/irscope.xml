<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="text/x-mlir">
    <comment>MLIR</comment>
    <sub-class-of type="text/plain"/>
    <glob pattern="*.mlir"/>
  </mime-type>
  <mime-type type="application/x-irscope-workspace">
    <comment>IRScope workspace</comment>
    <icon name="irscope"/>
    <glob pattern="*.irscope"/>
  </mime-type>
</mime-info>
