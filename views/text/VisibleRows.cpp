#include "views/text/VisibleRows.h"

#include <algorithm>

namespace irscope {

std::vector<Hunk> merged(std::vector<Hunk> runs) {
  std::ranges::sort(runs, {}, &Hunk::begin);
  std::vector<Hunk> result;
  for (const Hunk& run : runs) {
    if (result.empty() || result.back().end < run.begin)
      result.push_back(run);
    else
      result.back().end = std::max(result.back().end, run.end);
  }
  return result;
}

std::vector<Hunk> without(std::span<const Hunk> runs, std::span<const Hunk> removed) {
  std::vector<Hunk> result;
  auto next = removed.begin();
  for (Hunk run : runs) {
    while (next != removed.end() && next->end <= run.begin) ++next;
    for (auto hole = next; hole != removed.end() && hole->begin < run.end; ++hole) {
      if (run.begin < hole->begin) result.push_back({run.begin, hole->begin});
      run.begin = hole->end;
    }
    if (run.begin < run.end) result.push_back(run);
  }
  return result;
}

VisibleRows::VisibleRows(std::uint32_t rowCount, std::span<const Hunk> hidden, std::span<const Hunk> collapsed) {
  const std::vector<Hunk> stretches = without(collapsed, hidden);
  auto stretch = stretches.begin();
  for (Hunk run : without(std::array{Hunk{0, rowCount}}, hidden)) {
    for (; stretch != stretches.end() && stretch->begin < run.end; ++stretch) {
      append({run.begin, stretch->begin}, false);
      append(*stretch, stretch->end - stretch->begin > 1);
      run.begin = stretch->end;
    }
    append(run, false);
  }
  // Views rely on having a row, even of a text that holds nothing but what is hidden.
  if (m_runs.empty()) append({0, rowCount}, false);
}

void VisibleRows::append(Hunk rows, bool collapsed) {
  if (rows.begin == rows.end) return;
  m_runs.push_back({m_size, {rows, collapsed}});
  m_size += collapsed ? 1 : rows.end - rows.begin;
}

VisibleRows::Entry VisibleRows::operator[](std::uint32_t index) const {
  const Run& run = *std::prev(std::ranges::upper_bound(m_runs, index, {}, &Run::firstIndex));
  if (run.entry.collapsed) return run.entry;
  const std::uint32_t row = run.entry.rows.begin + (index - run.firstIndex);
  return {{row, row + 1}};
}

std::uint32_t VisibleRows::indexOf(std::uint32_t row) const {
  const auto next = std::ranges::upper_bound(m_runs, row, {}, [](const Run& run) { return run.entry.rows.begin; });
  if (next == m_runs.begin()) return 0;
  const auto& [firstIndex, entry] = *std::prev(next);
  return entry.collapsed ? firstIndex : firstIndex + (std::min(row, entry.rows.end - 1) - entry.rows.begin);
}

bool VisibleRows::shows(std::uint32_t row) const {
  const Entry entry = (*this)[indexOf(row)];
  return !entry.collapsed && entry.rows.begin == row;
}

} // namespace irscope
