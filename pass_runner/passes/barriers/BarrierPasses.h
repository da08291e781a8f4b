#pragma once

namespace irscope {

/// Registers `npu-insert-barriers`, `npu-optimize-barriers` and `npu-assign-barriers`.
void registerBarrierPasses();

} // namespace irscope
