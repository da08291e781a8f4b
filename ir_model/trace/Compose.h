#pragma once

#include "ir_model/trace/Outline.h"

#include <llvm/Support/Error.h>

#include <span>

namespace irscope {

/// A dump, or one function or nested module out of it.
struct Excerpt {
  OutlinePtr outline;
  PartKey only = PartKey::None;
  std::uint32_t rank = 0; ///< Orders the excerpts that the module has no place for.
};

/// A module with newer texts put in place of its parts, as references into the originals.
class Composition {
public:
  /// Whole lines of one of the originals.
  struct Segment {
    const Outline* outline = nullptr; ///< Null for lines of our own.
    std::string_view lines;
    int addedIndent = 0;
  };

  /// `newer` comes oldest first. Each takes the place of what has its op name and symbol, at any depth, or else goes
  /// at the end. If `base` has no outline, they make up a new module.
  Composition(Excerpt base, std::vector<Excerpt> newer);

  /// Empty if `base` names a part that is not there.
  std::span<const Segment> segments() const { return m_segments; }
  Language language() const { return m_newest->language(); }
  /// Lines keep their origins. Aliases are spelled out wherever their definitions are not part of the result.
  llvm::Expected<SourceTextPtr> text() const;

private:
  class Builder;

  Excerpt m_base;
  std::vector<Excerpt> m_newer;
  SourceTextPtr m_newest;
  std::vector<Segment> m_segments;
};

/// Whether two printings show the same IR, given that a function is printed differently alone and in its module:
/// indentation, aliases, and the numbers of metadata and of values in generic form do not count.
bool isSameIr(const Composition& a, const Composition& b);

} // namespace irscope
