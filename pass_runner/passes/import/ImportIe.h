#pragma once

namespace irscope {

/// Registers `npu-import-ie`.
void registerImportPass();

} // namespace irscope
