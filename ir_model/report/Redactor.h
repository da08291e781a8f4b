#pragma once

#include "ir_model/snapshot/Snapshot.h"

#include <unordered_map>

namespace irscope {

/// What may be shared. By default, neither.
struct Disclosure {
  bool weights = false;
  bool folders = false;
};

/// Takes weights and the folders of local paths out of IR and messages. Equal constants get equal stand-ins, so a
/// changed constant still shows in a diff of two texts that went through the same redactor.
class Redactor {
public:
  struct Edit {
    std::string_view part;
    std::string replacement;
  };

  explicit Redactor(Disclosure disclosure) : m_disclosure(disclosure) {}

  /// The same ops on the same lines, still valid IR, and named without folders.
  SnapshotPtr redact(const SnapshotPtr& snapshot);
  /// For prose, commands and compiler output.
  std::string redact(std::string_view text);

  /// The number of distinct constants left out so far.
  std::size_t constantCount() const { return m_constants.size(); }

private:
  std::string withoutWeights(const Snapshot& snapshot);
  void findWeights(std::string_view text, Language language, std::vector<Edit>& edits);
  std::string standInFor(std::string_view constant);

  Disclosure m_disclosure;
  std::unordered_map<std::uint64_t, std::size_t> m_constants; ///< From the hash of each to its number.
};

} // namespace irscope
