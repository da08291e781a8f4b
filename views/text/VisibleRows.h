#pragma once

#include "ir_model/diff/Alignment.h"

namespace irscope {

/// Which rows of a document are on display. Each row on display has an index, and stands either for one row of the
/// document or for a collapsed run of them.
class VisibleRows {
public:
  struct Entry {
    Hunk rows;
    bool collapsed = false;
  };

  VisibleRows() = default;
  /// `hidden` rows vanish; each run of `collapsed` rows takes one index. Both are sorted and free of overlaps.
  VisibleRows(std::uint32_t rowCount, std::span<const Hunk> hidden, std::span<const Hunk> collapsed);

  std::uint32_t size() const { return m_size; }
  Entry operator[](std::uint32_t index) const;
  /// The index that stands for a row of the document; for a hidden row, the nearest above.
  std::uint32_t indexOf(std::uint32_t row) const;
  /// True if the row has an index to itself.
  bool shows(std::uint32_t row) const;

private:
  struct Run {
    std::uint32_t firstIndex = 0;
    Entry entry;
  };

  void append(Hunk rows, bool collapsed);

  std::vector<Run> m_runs;
  std::uint32_t m_size = 0;
};

/// The same rows as sorted runs that do not touch.
std::vector<Hunk> merged(std::vector<Hunk> runs);
/// The rows of `runs` that are not in `removed`. Both are sorted and free of overlaps.
std::vector<Hunk> without(std::span<const Hunk> runs, std::span<const Hunk> removed);

} // namespace irscope
