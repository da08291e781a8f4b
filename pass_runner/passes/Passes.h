#pragma once

namespace irscope {

/// Registers the passes that take linalg on tensors to a schedule with addresses; see docs/npu-pipeline.md.
void registerNpuPasses();

} // namespace irscope
