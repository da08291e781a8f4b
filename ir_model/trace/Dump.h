#pragma once

#include "ir_model/input/StoredText.h"
#include "ir_model/trace/DumpHeader.h"
#include "ir_model/trace/Outline.h"
#include "ir_model/trace/Trace.h"

#include <algorithm>

namespace irscope {

/// A hash of text that comes in pieces. It does not depend on where they are cut.
class TextHasher {
public:
  void add(std::string_view text);
  std::uint64_t value() const;

private:
  std::uint64_t m_state = 0;
  std::string m_partialBlock;
};

/// One header of a log and where its IR lies. Never changes once the scanner has handed it out.
struct Dump {
  DumpHeader header;
  std::uint64_t headerLine = 0;
  std::string messagesBefore; ///< What else was printed since the previous dump.

  std::shared_ptr<const StoredText> store;
  std::uint64_t offset = 0;
  std::uint64_t size = 0; ///< Zero if no IR follows the header.
  std::uint64_t firstLine = 0;
  std::uint64_t hash = 0;
  SourceTextPtr text; ///< Takes the place of `store` for the input of the run, which no printer has normalised.

  Language language = Language::Mlir;
  Coverage coverage = Coverage::Module; ///< Module for any module; whether it is the outermost shows only later.
  bool isComplete = false;              ///< False if the IR breaks off.
  bool isGeneric = false;
  bool notesUsers = false;        ///< Has comments on the users of values, which come in no fixed order.
  std::string subject;            ///< What was printed, such as "func.func @f".
  PartKey key = PartKey::None;    ///< The same, for matching.
  std::vector<PartKey> innerKeys; ///< Of the functions and modules inside it, in order.
  std::vector<PartKey> sortedInnerKeys;

  std::size_t countInside(PartKey part) const { return std::ranges::equal_range(sortedInnerKeys, part).size(); }
  llvm::Expected<SourceTextPtr> load() const;
  /// What `hash` is for this text. A last line break does not count.
  static std::uint64_t hashOf(std::string_view text);
};

using DumpPtr = std::shared_ptr<const Dump>;

/// The output of -mlir-timing, -time-passes or -mlir-pass-statistics.
struct PassReport {
  std::string title;
  bool isTiming = false;
  std::string text;
};

/// All that has been found in a log or a folder.
struct ScannedLog {
  std::vector<DumpPtr> dumps;
  std::string trailingMessages;
  std::vector<PassReport> reports;
};

} // namespace irscope
