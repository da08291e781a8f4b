#pragma once

#include "ir_model/lineage/StepLinks.h"

namespace irscope {

/// Works out from a diff alone what each op was made from. An op for which the evidence is poor gets no link.
std::vector<Link> inferLinks(const Diff& diff);

/// Equal for names that mean the same in different dialects, such as `arith.addf` and `llvm.fadd`.
std::uint64_t stemOf(std::string_view opName);

} // namespace irscope
