#pragma once

#include "ir_model/text/SourceText.h"

#include <llvm/ADT/StringMap.h>

#include <atomic>
#include <unordered_map>

// The functions and modules in printed IR, found from its layout alone. That is many times faster than reading the
// IR, and enough to cut a function out of a module or to put one in.
namespace irscope {

/// Stands for the op name and symbol of a function or nested module, however the printer spelled them.
enum class PartKey : std::uint64_t { None = 0 };

/// `opName` is empty in LLVM IR.
PartKey partKey(std::string_view opName, std::string_view symbol);
/// A module without a symbol is known by the first thing in it that has both a symbol and a body.
PartKey namelessModuleKey(std::string_view firstSymbol);

/// What the first line of an MLIR op says.
struct OpLine {
  std::string_view name;
  std::string_view symbol; ///< The one that directly follows the name, any keywords and a dictionary.

  bool isModule() const { return name == "module" || name == "builtin.module"; }
  /// As in a dump header: "func.func @f".
  std::string subject() const;
};

/// `line` is not indented.
OpLine readOpLine(std::string_view line);
inline bool opensRegion(std::string_view line) {
  while (line.ends_with(' ')) line.remove_suffix(1);
  return line.ends_with('{');
}
/// The value of `sym_name` in a line of generic form.
std::string_view symbolAttribute(std::string_view line);
/// The name in a `define` or `declare` line.
std::string_view llvmFunctionName(std::string_view line);

/// One text with its parts and aliases, which are indexed on first use. Any thread may call any method.
class Outline {
public:
  /// Parts lie in preorder.
  struct Part {
    PartKey key = PartKey::None;
    ByteRange lines;
    std::uint32_t indent = 0;
    std::uint32_t subtreeEnd = 0;
    bool isModule = false;
  };

  explicit Outline(SourceTextPtr source) : m_source(std::move(source)) {}

  const SourceTextPtr& source() const { return m_source; }
  const std::vector<Part>& parts() const { return index().parts; }
  /// The first with that key, other than the outermost module; null if there is none.
  const Part* find(PartKey key) const;

  bool hasAliases() const { return !index().aliases.empty(); }
  /// False if spellOut() would leave the text as it is.
  bool mayUseAliases(std::string_view text) const;
  /// Appends the text as the printer writes it for a function alone, with this outline's aliases spelled out.
  void spellOut(std::string_view text, std::string& out) const;

private:
  struct Alias {
    std::string_view value;
    std::string spelledOut;
    bool isBeingSpelled = false;
  };
  struct Index {
    std::vector<Part> parts;
    std::unordered_map<PartKey, std::uint32_t> byKey;
    llvm::StringMap<Alias> aliases;
    bool hasTypeAliases = false;
  };
  class MlirIndexer;

  const Index& index() const {
    if (!m_isIndexed.load(std::memory_order_acquire)) buildIndex();
    return m_index;
  }
  void buildIndex() const;
  void indexLlvm() const;
  void spellOut(std::string_view text, std::string& out, unsigned depth) const;
  std::string_view spellingOf(std::string_view name, unsigned depth) const;

  SourceTextPtr m_source;
  mutable std::once_flag m_indexing;
  mutable std::atomic<bool> m_isIndexed = false; ///< Cheaper to test for each line than the flag above.
  mutable Index m_index;
  mutable std::mutex m_spelling;
  mutable std::size_t m_spelledBytes = 0;
};

using OutlinePtr = std::shared_ptr<const Outline>;

} // namespace irscope
