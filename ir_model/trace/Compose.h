#pragma once

#include "ir_model/text/SourceText.h"

#include <llvm/Support/Error.h>

#include <span>

namespace irscope {

/// A newer text for something in a module.
struct Replacement {
  /// A function or nested module as the printer writes it alone.
  SourceTextPtr text;
  /// If set, `text` is a whole module, and only what has this key (see Outline.h) is taken from it.
  std::string onlyKey;
};

/// `module` with the replacements, oldest first, put in place of what has the same op name and symbol at any depth.
/// What it does not hold is added at its end. Without a module, the parts make up a new one. Lines keep their origins.
llvm::Expected<SourceTextPtr> composeModule(const SourceTextPtr& module, std::span<const Replacement> replacements);

} // namespace irscope
